"""Which dialect a file is written in."""

from params.net.layer import Format
from params.net.mycaffe_evidence import shows_mycaffe
from params.net.parsed_net import ParsedNet
from params.schema.dialect import Dialect
from params.schema.findings import Finding
from params.schema.schema import FileKind, schema_of
from params.syntax.document import Document


def detect(document: Document) -> ParsedNet:
    """Read a document as Caffe's, unless it uses a fork's extensions or shows signs of MyCaffe."""
    stock = ParsedNet(document, schema_of(Dialect.CAFFE))
    if stock.kind is FileKind.LABEL_MAP:
        return ParsedNet(document, schema_of(Dialect.FORKS))
    findings = [finding for _, finding in stock.findings]
    findings += [finding for layer in stock.layers for finding in layer.findings]
    accepting = _accepting_dialects(stock, findings)
    if Dialect.MYCAFFE in accepting and shows_mycaffe(stock, findings):
        return ParsedNet(document, schema_of(Dialect.MYCAFFE))
    if Dialect.FORKS in accepting:
        return ParsedNet(document, schema_of(Dialect.FORKS))
    return stock


def _accepting_dialects(stock: ParsedNet, findings: list[Finding]) -> Dialect:
    """The dialects that read some key, value or type that stock Caffe refuses."""
    accepting = Dialect(0)
    for dialects in {finding.evidence_for for finding in findings}:
        accepting |= dialects
    types = {layer.parameter.type for layer in stock.layers if layer.format is Format.MODERN}
    for written in types - stock.schema.layer_types.keys():
        for dialect in (Dialect.FORKS, Dialect.MYCAFFE):
            if schema_of(dialect).layer_type(written):
                accepting |= dialect
    return accepting
