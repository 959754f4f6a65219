package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

const scope = "github.com/winnow/winnow"

// Span times a stage of the call that ctx belongs to, if that is being traced:
//
//	defer telemetry.Span(ctx, "rerank").End()
func Span(ctx context.Context, name string) trace.Span {
	_, span := trace.SpanFromContext(ctx).TracerProvider().Tracer(scope).Start(ctx, name)
	return span
}

// NewTracer returns the tracer that the OTEL_ variables describe, which does
// nothing unless they name an endpoint. stop sends the spans that are left.
func NewTracer(ctx context.Context, version string, log *slog.Logger) (tracer trace.Tracer, stop func(context.Context), err error) {
	otlp := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	if otlp("ENDPOINT") == "" || os.Getenv("OTEL_TRACES_EXPORTER") == "none" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return noop.Tracer{}, func(context.Context) {}, nil
	}
	if otlp("PROTOCOL") == "grpc" {
		log.Warn("traces are sent over HTTP whatever OTEL_EXPORTER_OTLP_PROTOCOL says: name the collector's HTTP port, usually 4318")
	}
	report := func(err error) {
		if err != nil {
			log.Warn("some traces were not sent", "error", err)
		}
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(report))
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("export traces: %w", err)
	}
	// The provider lays its resource over the environment's, which should win.
	service, _ := resource.Merge( // it fails only on two schemas
		resource.NewSchemaless(attribute.String("service.name", "winnow"), attribute.String("service.version", version)), resource.Environment())
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service))
	return provider.Tracer(scope), func(ctx context.Context) { report(provider.Shutdown(ctx)) }, nil
}
