"""The kinds of text that real programs handle, and the words in names that call for each."""

# ruff: noqa: E501 (a table reads best with one entry to a line)
import functools
import re

# name: (words that suggest it, a pattern that produces it)
FORMATS = {
    "word": (
        "word name key label tag id identifier term noun field attr column category slug prefix suffix",
        r"apple|box|city|day|Alice|bob|item|user|class|status|people|analysis|women|leaves|data|x|ID|2nd",
    ),
    "identifier": (
        "name key identifier attr attribute symbol field module package variable camel snake word project",
        r"_{0,1}(user|Item|HTTP|foo|x)((_|-|\.|__|)(name|Server|ID|bar|2|v1)){1,2}",
    ),
    "sentence": (
        "text message msg sentence title description content body line comment string doc help memo note",
        r"(Hello|the|A|café|it's|Über|1st|naïve|GO)((, | | |  |-|\n|\. |\t)(world|quick|Fox|42|élan|I|don't|日本)){1,6}[.!?\n]?",
    ),
    "url": (
        "url uri link href endpoint address location origin proxy netloc base",
        r"(https?|https?|ftp|HTTP|file)://((user|Ann)(:p%40ss|:Secret|:)?@)?"
        r"(example\.com|example\.com|www\.Example\.ORG|localhost|192\.0\.2\.1|\[2001:db8::1\]|bücher\.example)"
        r"(:(80|443|8080|))?(/(a|b|docs|index\.html|\.\.|\.|a%20b|%7e|%2F|é|a b|x;p=1|)){0,3}"
        r"(\?(a=1|q=x\+y|b|id=)(&(a=2|b=%26|c=|Z=é)){0,2})?(#(top|))?",
    ),
    "path": (
        "path file filename dir directory folder root fname src dst dest basename ext location",
        r"(\./|\.\./|/|~/)?((data|src|my docs|\.cache|\.\.)/){0,2}(notes|a|README|\.env|report-1\.2)(\.(txt|py|json|tar\.gz|CSV))?/?",
    ),
    "version": (
        "version ver release requirement spec specifier",
        r"v?(1!)?[0-3](\.(0|0|1|2|10)){0,3}((a|b|rc|-alpha\.|-beta)[0-2])?(\.post[01])?(\.dev[01])?(\+(local|1\.a))?",
    ),
    "constraint": (
        "requirement spec specifier constraint range dependency",
        r"(pkg)?(==|>=|<=|<|>|!=|~=)[0-2](\.[0-2]){1,2}(\.\*|a1|\.post1)?(,(<|!=)[23]\.0)?",
    ),
    "date": (
        "date day time timestamp datetime when iso deadline since until",
        r"(2024|2025|1999)-(01|02|12)-(01|15|28|29|31)([T ](00|09|23):(00|30|59)(:(00|59)(\.\d{1,7})?)?(Z|[+-]0[05]:[03]0)?)?"
        r"|(1|03|31)[/.](2|12)[/.]20(11|24)( (3|12):15( [ap]m| [AP]M)?)?|(00|10|23):(00|20):(00|30)(\.\d{1,9})?(Z|\+01:?00)?",
    ),
    "duration": ("duration interval period timeout delay", r"P(1Y)?(2M)?(3D)?(T(4H)?(5M)?(6(\.5)?S)?)?|\d{1,2} ?(ms|s|m|h|d)"),
    "email": ("email mail sender recipient address", r"(ann|Bob\.Lee|a\+tag)@(example\.com|Mail\.Example\.org|localhost)"),
    "host": (
        "host hostname domain ip address server netloc network",
        r"((www\.)?example\.(com|ORG)\.?|localhost|192\.0\.2\.(0|1|255|256)|::1|\[::1\])(:80|:8080|/24)?",
    ),
    "markup": (
        "html xml markup page document tag body template entities text",
        r"(<!-- ?)?(<(p|b|div|A|script|br/|a href=\"/x\"|img src='a\.png')>|Hi |&(amp|lt|nbsp|#\d{2,12}|#x[0-9a-f]{2,6});?"
        r"|</(p|b|div|script)>){1,5}( ?-->)?",
    ),
    "json": ("json payload body data raw", r'\{("(a|id)": (1|"x"|null|true|\[1, 2\.5\]|\{\}))?\}|\[1, "b"\]'),
    "fields": ("row line record csv fields values list items query params cookie", r"(a|1|k=v|\"x y\"|)((,|, |;|&|\t|\|)(b|2|n=1|)){1,3}"),
    "number": (
        "number num amount value price size digits quantity",
        r"[-+]?(0|7|42|007|1,000|1234567|1_000)(\.\d{1,3})?(e-?\d|%| ?(kB|MiB))?|0x[0-9a-fA-F]{1,4}|[01]{4,8}",
    ),
    "template": (
        "format fmt template pattern spec",
        r"((a |x=|)(\{(|0|name|a\.b)(!r)?(:([<>^0+]?\d?,?(\.[0-3])?[dffsgx%]))?\}|%(\(name\))?(\.\d)?[sdf]|\{\{|\}\})){1,2}",
    ),
    "percent template": ("format fmt", r"(x=)?%(\.[0-3]f|d|s|0?[25]d|g)( %%)?"),
    "time template": ("format fmt", r"(%Y-%m-%d|%d/%m/%y|%b %d|%j|%Y)?( ?(%H:%M(:%S(\.%f)?)?|%I:%M %p)(%z)?)?"),
    "regex": ("pattern regex regexp glob", r"\^?(a|\\d|\[a-z\]|\(a\|b\)|\.)[*+?]?(b|\\\.txt)?\$?|\*\.py"),
    "header": (
        "header headers mime mimetype content type accept media",
        r"(text/(html|plain)|application/json)(; ?(charset=(utf-8|\"latin-1\"|UTF-16)|q=0\.5))?|Content-Type|x-id",
    ),
    "encoding": ("encoding charset codec", r"utf-8|utf-8|ascii|latin-1|UTF8|utf-16|cp1252"),
    "errors": ("errors", r"strict|ignore|replace"),
    "locale": ("locale lang language country region currency", r"en|en_US|de_DE|fr-FR|US|DE|gb|EUR|USD"),
    "color": ("color colour style rgb", r"red|blue|bold|bold red on white|#[0-9a-fA-F]{6}|#f00|rgb\(1,2,255\)"),
    "token": ("token hash digest uuid guid secret password hex checksum", r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32}|aGk=|s3cr3t\?>"),
    "zone": ("tz timezone zone", r"UTC|Europe/Berlin|America/New_York|\+01:00"),
    "method": ("method verb", r"GET|POST|get|HEAD"),
    "separator": ("sep separator delimiter delim char fill end joiner", r"[-,_ ./|\\\n]|, |--"),
    "code": ("source code expr expression script statement", r"x = 1|1 \+ 2|def f\(a\):\n    return a\n|f\('a'\)|a and b"),
}  # fmt: skip


def words_of(name: str) -> list[str]:
    """The words of a snake case or camel case name, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*", name)]


@functools.cache
def formats_for(name: str) -> list[str]:
    """The patterns of the formats that a parameter's or a function's name suggests."""
    words = {form for word in words_of(name) for form in (word, word.removesuffix("s"), word.removesuffix("string"))}
    return [pattern for suggested, pattern in FORMATS.values() if words & set(suggested.split())]
