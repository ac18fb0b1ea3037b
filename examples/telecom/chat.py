"""The same graph in production, guarded by `nofluke serve` and traced to it: python chat.py URL MESSAGE..."""

import json
import sys
import uuid
from pathlib import Path
from typing import Any

from desk import TOOLS, Desk, build_graph, create_database
from openinference.instrumentation import using_attributes
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from scripted_model import chosen_model

import nofluke
from nofluke.langchain import GuardedToolNode, guard_model

url, *said = sys.argv[1:]
conversation, user = str(uuid.uuid4()), "u1"

tracing = TracerProvider(resource=Resource.create({"service.name": "telecom"}))
tracing.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{url}/v1/traces")))
LangChainInstrumentor().instrument(tracer_provider=tracing)

session = nofluke.Guard(url=url).session(conversation, user=user, context={"userId": user})
graph = build_graph(guard_model(session, chosen_model()), GuardedToolNode(session, TOOLS))
db = create_database(":memory:", json.loads(Path(__file__).with_name("customers.json").read_bytes()))

history: list[Any] = []
with using_attributes(session_id=conversation, user_id=user):
    for text in said:
        history = graph.invoke({"messages": [*history, ("user", text)]}, context=Desk(db, user))["messages"]
        print(history[-1].text)
print(f"Refunds in the database: {db.execute('select count(*) from refunds').fetchone()[0]}")
