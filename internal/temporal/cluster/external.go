package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"

	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/temporal/embedded"
)

// registrationTime is how long a cluster may take to learn of new search attributes; its caches last a minute.
const registrationTime = 90 * time.Second

func connectExternal(ctx context.Context, settings client.Options) (*Cluster, error) {
	dialOptions := &settings.ConnectionOptions.DialOptions
	*dialOptions = append(*dialOptions, grpc.WithChainUnaryInterceptor(escapeResourceHeader))
	temporal, err := client.DialContext(ctx, settings)
	if err != nil {
		return nil, fmt.Errorf("connect to Temporal at %s (unset TEMPORAL_ADDRESS to use the embedded server): %w", settings.HostPort, err)
	}
	c := &Cluster{Client: temporal, Namespace: settings.Namespace}
	if err := c.ensureSearchAttributes(ctx); err != nil {
		c.Close()
		return nil, fmt.Errorf("namespace %q of Temporal at %s: %w", c.Namespace, settings.HostPort, err)
	}
	return c, nil
}

func (c *Cluster) ensureSearchAttributes(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, registrationTime)
	defer cancel()
	missing, err := c.missingSearchAttributes(ctx)
	if err != nil || len(missing) == 0 {
		return err
	}
	request := &operatorservice.AddSearchAttributesRequest{Namespace: c.Namespace, SearchAttributes: map[string]enums.IndexedValueType{}}
	for _, name := range missing {
		request.SearchAttributes[name] = enums.INDEXED_VALUE_TYPE_KEYWORD
	}
	// Of several commands that start together, all but one find that the attributes exist or are being added.
	_, err = c.Client.OperatorService().AddSearchAttributes(ctx, request)
	_, added := errors.AsType[*serviceerror.AlreadyExists](err)
	if _, adding := errors.AsType[*serviceerror.Unavailable](err); added || adding {
		err = nil
	}
	for err == nil && len(missing) > 0 {
		if wait.For(ctx, 500*time.Millisecond) != nil {
			err = ctx.Err()
		} else if missing, err = c.missingSearchAttributes(ctx); err != nil {
			return err
		}
	}
	if err != nil {
		return fmt.Errorf("it lacks the search attributes %s, and adding them failed (%w): have an administrator add each with type Keyword, "+
			"as in `temporal operator search-attribute create --namespace %s --type Keyword --name %s`",
			strings.Join(missing, ", "), err, c.Namespace, missing[0])
	}
	return nil
}

// missingSearchAttributes tries each in a search, since Temporal Cloud lets no ordinary client list them.
func (c *Cluster) missingSearchAttributes(ctx context.Context) (missing []string, err error) {
	search := func(names ...string) error {
		query := "`" + strings.Join(names, "` = 'none' AND `") + "` = 'none'"
		_, err := c.Client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: query, PageSize: 1})
		return err
	}
	if err := search(embedded.SearchAttributes...); !namesUnknown(err) {
		return nil, err
	}
	for _, name := range embedded.SearchAttributes {
		if err := search(name); namesUnknown(err) {
			missing = append(missing, name)
		} else if err != nil {
			return nil, err
		}
	}
	return missing, nil
}

// namesUnknown reports whether a search failed for an attribute that the namespace lacks.
func namesUnknown(err error) bool {
	_, ok := errors.AsType[*serviceerror.InvalidArgument](err)
	return ok
}
