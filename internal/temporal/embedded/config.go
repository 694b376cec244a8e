package embedded

import (
	"net"
	"strconv"
	"time"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	dc "go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/testing/freeport"
	"go.temporal.io/server/temporal"
)

const clusterName = "active"

// serverOptions configures a server with all its services in this process. It also returns the frontend's address,
// and those of all services.
func serverOptions(history, visibility *config.SQL) (frontend string, all []string, options []temporal.ServerOption) {
	services := map[string]config.Service{}
	hosts := map[primitives.ServiceName]static.Hosts{}
	for _, name := range temporal.DefaultServices {
		// The system will not hand this port to anyone else for a minute.
		port := freeport.MustGetFreePort()
		services[name] = config.Service{RPC: config.RPC{BindOnIP: loopback, GRPCPort: port}}
		address := net.JoinHostPort(loopback, strconv.Itoa(port))
		hosts[primitives.ServiceName(name)] = static.SingleLocalHost(address)
		all = append(all, address)
	}
	frontend = hosts[primitives.FrontendService].Self

	return frontend, all, []temporal.ServerOption{
		temporal.ForServices(temporal.DefaultServices),
		temporal.WithStaticHosts(hosts),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithDynamicConfigClient(tuning()),
		temporal.WithConfig(&config.Config{
			Global:       config.Global{Membership: config.Membership{BroadcastAddress: loopback}},
			Services:     services,
			PublicClient: config.PublicClient{HostPort: frontend},
			Persistence: config.Persistence{
				NumHistoryShards: 1,
				DefaultStore:     "history",
				VisibilityStore:  "visibility",
				DataStores:       map[string]config.DataStore{"history": {SQL: history}, "visibility": {SQL: visibility}},
			},
			ClusterMetadata: &cluster.Config{
				FailoverVersionIncrement: 10,
				MasterClusterName:        clusterName,
				CurrentClusterName:       clusterName,
				ClusterInformation: map[string]cluster.ClusterInformation{
					clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: frontend},
				},
			},
			DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
		}),
	}
}

// tuning fits a server made for fleets of machines to one process that may live for only a second.
func tuning() dc.StaticClient {
	const unlimited = 1_000_000
	const checkpoint = 250 * time.Millisecond
	return dc.StaticClient{
		dc.EnableServerVersionCheck.Key(): false, // It would call out to the internet.

		// No task waits for a poller on another partition, for a rate limit, or long for a notification that was lost.
		// Zero switches the limits of the database off.
		dc.MatchingNumTaskqueueReadPartitions.Key():           1,
		dc.MatchingNumTaskqueueWritePartitions.Key():          1,
		dc.HistoryLongPollExpirationInterval.Key():            time.Second,
		dc.TimerProcessorMaxTimeShift.Key():                   50 * time.Millisecond,
		dc.TransferProcessorMaxPollRPS.Key():                  1000,
		dc.WorkflowIdReuseMinimalInterval.Key():               time.Duration(0),
		dc.FrontendRPS.Key():                                  unlimited,
		dc.FrontendMaxNamespaceRPSPerInstance.Key():           unlimited,
		dc.FrontendMaxNamespaceVisibilityRPSPerInstance.Key(): unlimited,
		dc.HistoryRPS.Key():                                   unlimited,
		dc.MatchingRPS.Key():                                  unlimited,
		dc.HistoryPersistenceMaxQPS.Key():                     0,
		dc.MatchingPersistenceMaxQPS.Key():                    0,

		// These serve the shedding of load and payloads kept elsewhere, of which there is none.
		dc.PersistenceHealthSignalMetricsEnabled.Key(): false,
		dc.HistoryHealthSignalMetricsEnabled.Key():     false,
		dc.ExternalPayloadsEnabled.Key():               false,

		// Workflows write side by side, so that several share one commit of the database.
		dc.ShardIOConcurrency.Key(): 32,

		// Checkpoints are frequent, because the next start repeats every task since the last one.
		dc.TransferProcessorUpdateAckInterval.Key():   checkpoint,
		dc.TimerProcessorUpdateAckInterval.Key():      checkpoint,
		dc.VisibilityProcessorUpdateAckInterval.Key(): checkpoint,

		// An activity whose event has left this cache is started by reading all events of the task that scheduled it. The
		// default size is too small for a flow with a thousand targets, whose cost would then grow with their square.
		dc.EventsCacheMaxSizeBytes.Key(): 2 << 20,

		// Memory does not grow with the number of workflows.
		dc.HistoryCacheHostLevelMaxSize.Key():             512,
		dc.XDCCacheMaxSizeBytes.Key():                     64 << 10, // It serves replication, of which there is none.
		dc.TransferProcessorSchedulerWorkerCount.Key():    64,
		dc.TimerProcessorSchedulerWorkerCount.Key():       16,
		dc.VisibilityProcessorSchedulerWorkerCount.Key():  32,
		dc.MemoryTimerProcessorSchedulerWorkerCount.Key(): 4,
	}
}
