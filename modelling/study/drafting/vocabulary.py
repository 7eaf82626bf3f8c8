"""What columns' names say. Each is a pattern for whole words, in lower case and without accents."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Name:
    """A whole name: it has a `core` word, and no word that is neither that nor `filler`."""

    core: str
    filler: str = ""


_EACH = r"of|per|in|the|by|de|der"
_ASSIGNED = r"planned|assigned|allocated|random\w*|rand|study|trial"
_PEOPLE = r"(patient|participant|subject|paciente|teilnehmer)(s|en)?"

ID = Name(
    r"id|u?subj(id)?|(pat|p|pt|rec|case|subject|patient)(id|num|no|nr)|patient|participant|subject"
    r"|paciente|teilnehmer|record|mrn",
    r"unique|case|pat|pt|no|nr|num|number|code|identifier",
)
TRIAL = Name(
    r"(trial|study)(id)?|studie|etude|essai|estudio|ensayo|authors?",
    r"id|name|no|number|label|first|year",
)
PUBLICATION = Name(r"source|paper|publication|ref(erence)?|citation|quelle", TRIAL.filler)
"""In a table of arms, another name for the trial."""
TOTAL = Name(
    rf"n|total|{_PEOPLE}|randomi[sz]ed|analy[sz]ed|enrolled|sample(size)?|denominator|gesamt|effectif",
    rf"{_EACH}|size|arm|group|number|num|no|itt",
)
FREQUENCY = Name(
    rf"counts?|freq|frequency|fweight|n|anzahl|haufigkeit|effectif|frecuencia|{_PEOPLE}",
    rf"{_EACH}|number|num|no",
)
DOSE = Name(
    r"dos(e|age|is)|exposure|mg|mcg",
    rf"{_EACH}|{_ASSIGNED}|daily|day|d|week|kg|g|ug|iu|units?|equivalents?|eq|cumulative",
)
ARM = (
    Name(r"trtp|trt 01 p"),
    Name(r"arms?|alloc\w*|randomi[sz](ed|ation)|bras|brazo", rf"{_ASSIGNED}|treatment|group|to"),
    Name(
        r"treat(ment|ed)?|trt|tx|rx|intervention|drug|agent|behandlung|traitement|tratamiento",
        rf"{_ASSIGNED}|group|name|code",
    ),
    Name(r"group|grp|gruppe|groupe|grupo", _ASSIGNED),
)
"""Earlier ones are surer. The first is CDISC's planned treatment."""
SECOND_ARM = Name(
    r"arm|alloc\w*|randomi[sz](ed|ation)|treatment|trt|tx|intervention|factor",
    rf"{_ASSIGNED}|group|first|second|[a-c1-3]",
)
"""Such as "treatment B", beside the first of a factorial trial's treatments."""
CODED_ARM = r"(rx|trt)\w+"
"""Such as RXASP: only a hint, since a medicine taken later may be named so too."""

OUTCOME = (
    r"outcome|primary|endpoint|events?|cnsr|avalc",
    r"dea(d|ths?)|died|dth(fl)?|mortality|surviv\w*|alive|respon\w+|remi(ssion|tters?)|relapsed?"
    r"|cured?|recurr\w+|improved|tod|(ge|ver)storben|deces|muerte",
    r"success\w*|failure|recover\w*|cases|status|cens(or\w*)?|(day|week|month|year) \d+",
    r"[ry]",
)
"""Earlier ones are surer."""
PERCENT = r"percent\w*|pct|prozent|pourcent\w*|porcentaje"
POPULATION = Name(r"ittfl|fasfl|randfl|itt|fas", r"flag|population|set")

_CODED = r"group|grp|gr|cat|category|band|code|n|\d"
TRAIT = Name(
    r"age(gr)?|alter|edad|eta|idade|leeftijd|sexe?|sexo|sesso|gender|geschlecht|geslacht|male"
    r"|female|racen?|ethnic\w*|height|education",
    rf"{_CODED}|{_EACH}|years?|yrs?|y|jahren?|ans|anos|cm|is|patient",
)
"""What no treatment changes."""
PLACE = Name(
    r"site(id|gr)?|cent(er|re|ro)|zentrum|region|country|hospnum", rf"{_CODED}|id|study|no|number"
)
CENTRE = Name(
    r"(site|cent(er|re|ro)|zentrum|hosp(ital)?|hopital|[ck]lini(c|k|que))(id|no|nr|num)?",
    r"id|study|trial|no|nr|num|number|name|code",
)
EARLIER = (
    r"prev(?!ent|al)\w*|prior|history|hx|baseline|bl|screening|ausgangswert|basal"
    r"|pre ?(treatment|trial|dose|rand\w*)|at (entry|enrol\w+|inclusion|randomi[sz]ation)"
)
SINCE = (
    r"chang\w*|p?chg|cfb|delta|diff\w*|ratio|vs|from|since|after|post\w*|final|last|end|follow\w*"
    r"|fu|discharge\w*|to(?! (rand|enrol|entry))|(day|week|wk|month|year|visit) [1-9]\d*|\d+ [dwm]"
)
"""These outweigh the words for earlier, as in "change from baseline"."""
LATER = (
    r"\w*bleed\w*|adverse|s?ae|drop\w*|withdr\w*|discontinu\w*|complet\w*|adheren\w*|complian\w*"
    r"|offtrt|actual|disposition|efficacy|safety"
)
FOLLOW_UP = r"aval|(fu|surv)?time|days|weeks|months|years|trtdurd?"

MAIN = r"outcome|primary|endpoint"
STATUS = r"status|state|events?|cause|outcome|cnsr|[fdo]stat(us)?"
CENSORED = r"alive|censor\w*|none|no|free|lost|withdr\w+|ongoing|living|complete\w*|0"
"""Among the ways in which follow-up ended, those that are no event."""
SETBACK = r"recur\w*|relapse\w*|progress\w*|failure|event"
EPISODES = (
    r"(infection|exacerbation|seizure|episode|fall|attack|relapse|admission|hospitali[sz]ation"
    r"|event|bleed|flare|lesion|migraine|fracture|recurrence|visit)s"
    r"|(n|no|num|number)( of)? [a-z]{3,}|^counts?$"
)
"""What a patient may have several of."""
SCALE = r"m?rs|rankin|gose?|ordinal|scale|grade|likert|cgi|nyha|ecog|severity|rating"
MEASURE = r"aval|score|y|means?|value"
PERSON_TIME = r"(person|patient|pt) (years?|yrs|months|days|time)|p(years|yrs|time)|py|at risk"
