package service_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/beevik/etree"

	"example.com/tranche/service"
)

// country gives the country of a transaction's account. An error makes only that transaction invalid.
func country(transaction *etree.Element) (*etree.Element, error) {
	iban := transaction.SelectElement("IBAN").NotNil().Text()
	if len(iban) < 2 {
		return nil, errors.New("the IBAN is missing")
	}
	result := etree.NewElement("country")
	result.SetText(strings.ToUpper(iban[:2]))
	return result, nil
}

// This is the whole main function of a worker whose flows can say {go: country}.
func ExampleRunWorker() {
	service.RunWorker(map[string]service.Mapper{"country": country})
}

// A mapper is a plain function, so it can be tried without a worker.
func ExampleMapper() {
	var mapper service.Mapper = country

	payment := etree.NewElement("Payment")
	payment.CreateElement("IBAN").SetText("de02120300000000202051")
	result, err := mapper(payment)
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Text())
	// Output: DE
}

func ExampleNewLogger() {
	withoutTime := func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return attr
	}
	logger := service.NewLogger(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: withoutTime}))
	for transaction := 1; transaction <= 1000; transaction++ {
		logger.Warn("messages will be tried again", "transaction", transaction)
	}
	// Output: level=WARN msg="messages will be tried again" transaction=1
}
