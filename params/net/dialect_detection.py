"""Which dialect a file is written in."""

from params.net.layer import Format
from params.net.mycaffe_evidence import shows_mycaffe
from params.net.parsed_net import ParsedNet
from params.schema.dialect import Dialect
from params.schema.findings import Finding
from params.schema.schema import FileKind, schema_of
from params.syntax.document import Document


def detect(document: Document) -> ParsedNet:
    """The document, read in the plainest dialect that explains it. MyCaffe needs evidence of its own."""
    stock = ParsedNet(document, schema_of(Dialect.CAFFE))
    if stock.kind is FileKind.LABEL_MAP:
        return ParsedNet(document, schema_of(Dialect.FORKS))
    findings = [finding for _, finding in stock.findings]
    findings += [finding for layer in stock.layers for finding in layer.findings]
    owners = _other_readers(stock, findings)
    if Dialect.MYCAFFE in owners and shows_mycaffe(document, stock, findings):
        return ParsedNet(document, schema_of(Dialect.MYCAFFE))
    if Dialect.FORKS in owners:
        return ParsedNet(document, schema_of(Dialect.FORKS))
    return stock


def _other_readers(stock: ParsedNet, findings: list[Finding]) -> Dialect:
    """The dialects that read some key, value or type that stock Caffe refuses."""
    owners = Dialect(0)
    for dialects in {finding.evidence_for for finding in findings}:
        owners |= dialects
    types = {layer.parameter.type for layer in stock.layers if layer.format is Format.MODERN}
    for written in types - stock.schema.layer_types.keys():
        for dialect in (Dialect.FORKS, Dialect.MYCAFFE):
            if schema_of(dialect).layer_type(written):
                owners |= dialect
    return owners
