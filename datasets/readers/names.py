"""What researchers call things."""

import re

LABELS = re.compile(
    r"(y|gt|gnd|lab|lbls?|class(es|_?ids?)?|targets?|category|(ground)?[_ ]?truth|.*labels?|labels?[_ ].*"
    r"|(y|gt|gnd)_?(true|all|train|test)|(true|train|test)_?(y|class))_?\d*",
    re.IGNORECASE,
)
ALSO_VIEWS = ("y", "l", "lab")  # names of labels, and also of a second view or a colour space
NUMBERED = re.compile(r"(.*?)(\{\d+\}|[_ ]?\d+)")  # X{1}, X{2} or X1, X2
# Names under which a cell or a numbered series is the views, whatever else the file holds.
VIEWS = re.compile(r"(x|xs|v|views?|data|fea|feats?|features?)", re.IGNORECASE)
BOOKKEEPING = re.compile(
    r"(.*[_ ])?(ids?|ind|idx|index|indices|masks?|folds?|splits?|names?)([_ ].*|\d*)"
    r"|(is_?)?(train|test|val).?(idx|ind\w*)?",
    re.IGNORECASE,
)
MASKS = re.compile(
    r"(.*[_ -])?(masks?|observed|present|available|exists?|missing|indicator)([_ -].*|\d*|status|index|matrix)"
    r"|ind|idx|index|sn",
    re.IGNORECASE,
)
ROW_NUMBERS = re.compile(r"|unnamed: \d+|#|no\.?|nr|idx|index|row(.?(names?|num(ber)?))?", re.IGNORECASE)
IDS = re.compile(
    rf"{ROW_NUMBERS.pattern}|key|name|file(.?name)?|path|sample|subject|patient|participant|uuid|barcode"
    r"|(.*[_ .-]|sample|subject|patient|participant|image|img|doc|user|item|row|cell)?id",
    re.IGNORECASE,
)
ID_VECTORS = re.compile(
    r"(.*[_ ]|sample|cell)?(ids?|names?|barcodes?|samples|subjects|patients|cells)_?\d*", re.IGNORECASE
)
FEATURES = re.compile(
    r"(hugo|entrez|ensembl|gene|probe|protein|feature|transcript|symbol|mirna|otu|variable|term)"
    r"s?([_ .-]?(gene)?[_ .-]?(ids?|names?|symbols?))?|id_ref",
    re.IGNORECASE,
)
SHEETS = re.compile(
    r"meta(?!bol|gen|prot|trans)|clinical|pheno|annot|covariate|col_?data|sheet|^(samples?|subjects?|patients?|obs)(.?info)?$",
    re.IGNORECASE,
)
PROSE = re.compile(
    r"(read.?me|licen[cs]e|notes?|citation|credits?|description|info|changelog)([\W_].*)?\.txt", re.IGNORECASE
)
MEASURE = re.compile(r"[<>~$€£]?\s?[-+]?\d[\d.,]*\s?[^\d_]{0,6}")  # 5 kg, 12%, <0.1


def leaf(name: str) -> str:
    """`y` for `data.y{2}`."""
    return re.sub(r"\{\d+\}", "", name).rpartition(".")[2]


def natural(name: str) -> list[tuple[int, str]]:
    """A sort key that puts view2 before View10."""
    return [(int(part), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d+)", name.casefold())]
