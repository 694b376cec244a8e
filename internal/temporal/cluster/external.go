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

// registrationTimeout is how long a cluster may take to learn of new search attributes. Its caches last a minute.
const registrationTimeout = 90 * time.Second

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

// ensureSearchAttributes adds those of Tranche's search attributes that the namespace lacks, and waits until they work.
func (c *Cluster) ensureSearchAttributes(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, registrationTimeout)
	defer cancel()
	missing, err := c.missingSearchAttributes(ctx)
	if err != nil {
		return err
	}
	if len(missing) == 0 {
		return nil
	}
	if err := c.addSearchAttributes(ctx, missing); err != nil {
		return c.cannotAdd(missing, err)
	}
	for len(missing) > 0 {
		if err := wait.For(ctx, 500*time.Millisecond); err != nil {
			return c.cannotAdd(missing, err)
		}
		missing, err = c.missingSearchAttributes(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) addSearchAttributes(ctx context.Context, names []string) error {
	request := &operatorservice.AddSearchAttributesRequest{Namespace: c.Namespace, SearchAttributes: map[string]enums.IndexedValueType{}}
	for _, name := range names {
		request.SearchAttributes[name] = enums.INDEXED_VALUE_TYPE_KEYWORD
	}
	_, err := c.Client.OperatorService().AddSearchAttributes(ctx, request)
	// Of several commands that start together, all but one find that the attributes exist or are being added.
	_, added := errors.AsType[*serviceerror.AlreadyExists](err)
	_, beingAdded := errors.AsType[*serviceerror.Unavailable](err)
	if added || beingAdded {
		return nil
	}
	return err
}

func (c *Cluster) cannotAdd(missing []string, cause error) error {
	return fmt.Errorf("it lacks the search attributes %s, and adding them failed (%w): have an administrator add each with type Keyword, "+
		"as in `temporal operator search-attribute create --namespace %s --type Keyword --name %s`",
		strings.Join(missing, ", "), cause, c.Namespace, missing[0])
}

// missingSearchAttributes tries them in a search, since Temporal Cloud lets no ordinary client list them. Usually one
// search shows that all are there.
func (c *Cluster) missingSearchAttributes(ctx context.Context) ([]string, error) {
	all, err := c.canSearch(ctx, embedded.SearchAttributes...)
	if err != nil {
		return nil, err
	}
	if all {
		return nil, nil
	}
	var missing []string
	for _, name := range embedded.SearchAttributes {
		known, err := c.canSearch(ctx, name)
		if err != nil {
			return nil, err
		}
		if !known {
			missing = append(missing, name)
		}
	}
	return missing, nil
}

// canSearch reports whether the namespace has all the named search attributes.
func (c *Cluster) canSearch(ctx context.Context, names ...string) (bool, error) {
	query := "`" + strings.Join(names, "` = 'none' AND `") + "` = 'none'"
	_, err := c.Client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: query, PageSize: 1})
	if _, unknown := errors.AsType[*serviceerror.InvalidArgument](err); unknown {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("search its workflows: %w", err)
	}
	return true, nil
}
