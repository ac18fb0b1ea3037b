"""Sends a span, and its content as log records, with the official gRPC exporters."""

from opentelemetry.exporter.otlp.proto.grpc.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

logs, traces = LoggerProvider(), TracerProvider()
logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
traces.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
with traces.get_tracer("t").start_as_current_span("chat", attributes={"gen_ai.operation.name": "chat"}):
    logger = logs.get_logger("t")
    logger.emit(event_name="gen_ai.user.message", body={"content": "请退款"})
    logger.emit(
        event_name="gen_ai.choice", body={"index": 0, "finish_reason": "stop", "message": {"content": "已退款。"}}
    )
logs.shutdown()
traces.shutdown()
