// Stock is the baseline for child workflows: Temporal's server with its default settings, embedded on SQLite in WAL
// mode with full syncs, running empty children of three ordinary activities. It prints how many activities ran.
//
// Usage: stock FOLDER CHILDREN
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	serverlog "go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/testing/freeport"
	schema "go.temporal.io/server/schema/sqlite"
	"go.temporal.io/server/temporal"
)

const inFlight = 64

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: stock FOLDER CHILDREN")
	}
	children, err := strconv.Atoi(os.Args[2])
	must(err)
	c, err := client.Dial(client.Options{
		HostPort: startServer(filepath.Join(os.Args[1], "stock.db")),
		Logger:   sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	})
	must(err)
	// More than the default two pollers, because each queue has four partitions.
	w := worker.New(c, "stock", worker.Options{MaxConcurrentWorkflowTaskPollers: 16, MaxConcurrentActivityTaskPollers: 16})
	w.RegisterWorkflow(parent)
	w.RegisterWorkflow(child)
	w.RegisterActivity(step)
	must(w.Start())

	run, err := c.ExecuteWorkflow(context.Background(), client.StartWorkflowOptions{TaskQueue: "stock"}, parent, children)
	must(err)
	var steps int
	must(run.Get(context.Background(), &steps))
	fmt.Println(steps)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func parent(ctx workflow.Context, children int) (steps int, err error) {
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON})
	finished := workflow.NewSelector(ctx)
	for i := 0; i < children+inFlight && err == nil; i++ {
		if i >= inFlight {
			finished.Select(ctx)
		}
		if i < children {
			finished.AddFuture(workflow.ExecuteChildWorkflow(ctx, child), func(f workflow.Future) {
				var ran int
				err = f.Get(ctx, &ran)
				steps += ran
			})
		}
	}
	return steps, err
}

func child(ctx workflow.Context) (steps int, err error) {
	ctx = workflow.WithStartToCloseTimeout(ctx, time.Minute)
	for ; steps < 3 && err == nil; steps++ {
		err = workflow.ExecuteActivity(ctx, step).Get(ctx, nil)
	}
	return steps, err
}

func step(context.Context) error { return nil }

func startServer(path string) (frontend string) {
	// Set-up is not what is measured, so it does not sync.
	setup := &config.SQL{PluginName: sqlite.PluginName, DatabaseName: path, ConnectAttributes: map[string]string{"journal_mode": "wal", "synchronous": "off"}}
	must(schema.SetupSchema(setup))
	namespace, err := schema.NewNamespaceConfig("active", client.DefaultNamespace, false, nil)
	must(err)
	must(schema.CreateNamespaces(setup, namespace))
	database := &config.SQL{PluginName: sqlite.PluginName, DatabaseName: path, ConnectAttributes: map[string]string{"journal_mode": "wal", "synchronous": "full"}}

	services := map[string]config.Service{}
	hosts := map[primitives.ServiceName]static.Hosts{}
	for _, name := range temporal.DefaultServices {
		port := freeport.MustGetFreePort()
		services[name] = config.Service{RPC: config.RPC{BindOnIP: "127.0.0.1", GRPCPort: port}}
		hosts[primitives.ServiceName(name)] = static.SingleLocalHost(fmt.Sprint("127.0.0.1:", port))
	}
	frontend = hosts[primitives.FrontendService].Self
	server, err := temporal.NewServer(
		temporal.ForServices(temporal.DefaultServices),
		temporal.WithStaticHosts(hosts),
		temporal.WithLogger(serverlog.NewZapLogger(serverlog.BuildZapLogger(serverlog.Config{Level: "fatal"}))),
		temporal.WithDynamicConfigClient(dynamicconfig.StaticClient{
			dynamicconfig.EnableServerVersionCheck.Key(): false, // it calls out
			// A lost notice of completion would add 20 s to the baseline.
			dynamicconfig.HistoryLongPollExpirationInterval.Key(): time.Second,
		}),
		temporal.WithConfig(&config.Config{
			Services:     services,
			PublicClient: config.PublicClient{HostPort: frontend},
			Persistence: config.Persistence{
				NumHistoryShards: 1, DefaultStore: "db", VisibilityStore: "db",
				DataStores: map[string]config.DataStore{"db": {SQL: database}},
			},
			ClusterMetadata: &cluster.Config{
				FailoverVersionIncrement: 10, MasterClusterName: "active", CurrentClusterName: "active",
				ClusterInformation: map[string]cluster.ClusterInformation{"active": {Enabled: true, InitialFailoverVersion: 1, RPCAddress: frontend}},
			},
		}))
	must(err)
	must(server.Start())
	return frontend
}
