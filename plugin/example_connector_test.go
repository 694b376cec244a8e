package plugin_test

import (
	"context"
	"fmt"
	"os"

	"example.com/tranche/plugin"
)

// consoleSettings are the keys in a target such as {console: {title: "Order {key}", sasl_password: sesame}}.
type consoleSettings struct {
	Title    plugin.Template `yaml:"title,short,required" destination:"true" doc:"title stands above each message."`
	Password string          `yaml:"sasl_password" secret:"true" doc:"sasl_password is never stored."`
}

func init() {
	plugin.RegisterConnector(plugin.Connector[consoleSettings]{
		Key:         "console",
		Description: "console prints each message.",
		NewSender: func(s *consoleSettings, _ plugin.SinkOptions) (plugin.Sender, error) {
			return console{title: s.Title}, nil
		},
	})
}

type console struct{ title plugin.Template }

func (c console) Send(_ context.Context, m *plugin.Message) (receipt string, err error) {
	fmt.Println(c.title.Expand(&m.Variables, func(_, value string) string { return value }))
	if _, err := m.Body.WriteTo(os.Stdout); err != nil {
		return "", fmt.Errorf("printing the message: %w", err)
	}
	return "printed", nil
}

func (console) Close() error { return nil }

// After the registration in init, a flow can have a target of the kind console.
func ExampleRegisterConnector() {
	deliver(`console: "Order {key}"`, "4711", "<order/>\n")
	// Output:
	// Order 4711
	// <order/>
	// receipt: printed
}
