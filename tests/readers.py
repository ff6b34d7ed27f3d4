"""The built-in readers, for tests of words that need no store."""

from functools import cache

from affectgraph.settings import load_settings
from affectgraph.understand.cue_reader import CueReader
from affectgraph.understand.cues import read_speech
from affectgraph.understand.intent import parse_query
from affectgraph.understand.prose import spoken_sentences
from affectgraph.understand.query_reader import LocalQueryReader

reader = cache(lambda kind: kind(load_settings().cache))


def cues_in(text, role="user"):
    return reader(CueReader).telling(spoken_sentences(text), role)


def speech_of(text):
    return read_speech(text, cues_in(text))


def parsed(query, now):
    return parse_query(query, now, reader(LocalQueryReader).asked_in)
