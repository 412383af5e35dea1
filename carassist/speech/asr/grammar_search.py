"""Scores the sentences of a grammar against the audio, by a beam search over the decoder's tokens.

The grammar is matched on letters and digits only, so the probabilities of all casings, punctuations and tokenizations
of a sentence are summed. Prefixes that the audio does not support are pruned, so few sentences are ever decoded.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from carassist.speech.asr.answer_grammar import Rule
from carassist.speech.asr.beam_search import Scores
from carassist.speech.asr.language_model import END_TOKEN, START_TOKEN, Tokens

BEAM_WIDTH = 8  # token prefixes decoded per step
NAME_BEAM_WIDTH = 24  # a rare name has many improbable tokenizations, which frequent words displace from a narrow beam
PRUNING_MARGIN = 8.0  # log-probability below the best path
PRIOR_WEIGHT = 0.7  # below 1, because the decoder has a language model of its own
MAX_STEPS = 24
_SEPARATORS = frozenset("▁.,?!:;-'\"")


def _strip_separators(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


class TokenIndex:
    """The vocabulary, indexed by the letters and digits of each token."""

    def __init__(self, vocabulary: Mapping[str, int]) -> None:
        entries = sorted(
            (_strip_separators(text), token)
            for text, token in vocabulary.items()
            if all(character.isalnum() or character in _SEPARATORS for character in text)
        )
        self._keys, self._tokens = [key for key, _ in entries], np.array([token for _, token in entries])
        # The tokens before which a word ends. An apostrophe or a hyphen continues it.
        word_starts = [token for text, token in vocabulary.items() if text[0] in "▁.,?!:;"]
        self.boundary_tokens = np.array([END_TOKEN, *word_starts])

    def has_prefix(self, letters: str) -> bool:
        index = bisect_left(self._keys, letters)
        return index < len(self._keys) and self._keys[index].startswith(letters)

    def find_tokens(self, letters: str) -> list[int]:
        return self._tokens[bisect_left(self._keys, letters) : bisect_left(self._keys, f"{letters}\0")].tolist()


@dataclass(eq=False, slots=True)
class _Node:
    """A state of the grammar's character automaton."""

    children: dict[str, _Node] = field(default_factory=dict)
    exits: list[tuple[_Node, str, float]] = field(default_factory=list)  # (next state, canonical text, log prior)
    lookahead: float = -math.inf  # the highest log prior of a path from here to the end


@dataclass(frozen=True, slots=True)
class _Path:
    tokens: Tokens
    node: _Node
    text: str
    score: float  # the acoustic log-probability plus the log prior so far
    ends_in_separator: bool = False

    @property
    def estimate(self) -> float:
        return self.score + self.node.lookahead


@dataclass(frozen=True)
class _Transitions:
    """The tokens that may follow one state, as parallel sequences."""

    tokens: np.ndarray
    estimates: np.ndarray  # log prior plus the lookahead of the next state
    targets: list[tuple[_Node, str, float]]


class GrammarSearch:
    def __init__(self, rules: Sequence[Rule], token_index: TokenIndex, beam_width: int = BEAM_WIDTH) -> None:
        self._token_index, self._beam_width, self._end = token_index, beam_width, _Node(lookahead=0.0)
        self._transitions: dict[_Node, _Transitions] = {}
        compiled_rules: dict[Rule, _Node] = {(): self._end}
        starts = [self._compile_rule(rule, compiled_rules) for rule in rules]
        self._start = _Node({}, [(start, "", 0.0) for start in starts], max(start.lookahead for start in starts))

    def run(self, score_prefixes: Callable[[Sequence[Tokens]], list[Scores]], min_score: float) -> dict[str, float]:
        """Return the joint log-probability of each canonical text that may reach `min_score`."""
        paths, results = [_Path((START_TOKEN,), self._start, "", 0.0)], dict[str, float]()
        for _ in range(MAX_STEPS):
            prefixes = list(dict.fromkeys(path.tokens for path in paths))[: self._beam_width]
            rows = dict(zip(prefixes, score_prefixes(prefixes), strict=True))
            paths = [path for path in paths if path.tokens in rows]
            best_estimate = max(self._estimate_tokens(path, rows[path.tokens]).max() for path in paths)
            threshold = max(min_score, max([best_estimate, *results.values()]) - PRUNING_MARGIN)
            extended = [new for path in paths for new in self._extend_path(path, rows[path.tokens], threshold)]
            for path in extended:
                if path.tokens[-1] == END_TOKEN:
                    text = path.text.strip()
                    results[text] = float(np.logaddexp(results.get(text, -math.inf), path.score))
            if not (paths := _merge_paths([path for path in extended if path.tokens[-1] != END_TOKEN])):
                break
        return results

    def _compile_rule(self, rule: Rule, compiled_rules: dict[Rule, _Node]) -> _Node:
        """Return the start state of `rule`. Rules with a common suffix share its states."""
        if rule not in compiled_rules:
            following, root = self._compile_rule(rule[1:], compiled_rules), _Node()
            for phrase in rule[0]:
                log_prior = PRIOR_WEIGHT * math.log(phrase.probability)
                for letters in dict.fromkeys(map(_strip_separators, phrase.forms)):
                    nodes = [root]
                    for letter in letters:
                        nodes.append(nodes[-1].children.setdefault(letter, _Node()))
                    nodes[-1].exits.append((following, phrase.text, log_prior))
                    for node in nodes:
                        node.lookahead = max(node.lookahead, log_prior + following.lookahead)
            compiled_rules[rule] = root
        return compiled_rules[rule]

    def _get_transitions(self, node: _Node) -> _Transitions:
        if node not in self._transitions:
            arcs = [(token, (node, "", 0.0)) for token in self._token_index.find_tokens("")]
            tokens, targets = zip(*arcs, *self._iter_arcs(node, "", "", 0.0), strict=True)
            estimates = np.array([log_prior + target.lookahead for target, _, log_prior in targets])
            self._transitions[node] = _Transitions(np.array(tokens), estimates, list(targets))
        return self._transitions[node]

    def _iter_arcs(
        self, node: _Node, letters: str, text: str, log_prior: float
    ) -> Iterator[tuple[int, tuple[_Node, str, float]]]:
        """Yield each token that starts with `letters` and continues from `node`, with its target."""
        if node is self._end and not letters:
            yield END_TOKEN, (node, text, log_prior)
        for following, exit_text, exit_log_prior in node.exits:
            yield from self._iter_arcs(following, letters, text + exit_text, log_prior + exit_log_prior)
        for letter, child in node.children.items():
            if self._token_index.has_prefix(letters + letter):
                for token in self._token_index.find_tokens(letters + letter):
                    yield token, (child, text, log_prior)
                yield from self._iter_arcs(child, letters + letter, text, log_prior)

    def _estimate_tokens(self, path: _Path, scores: Scores) -> np.ndarray:
        transitions = self._get_transitions(path.node)
        return path.score + scores[transitions.tokens] + transitions.estimates

    def _extend_path(self, path: _Path, scores: Scores, threshold: float) -> Iterator[_Path]:
        transitions = self._get_transitions(path.node)
        for index in np.flatnonzero(self._estimate_tokens(path, scores) > threshold):
            token, (node, text, log_prior) = int(transitions.tokens[index]), transitions.targets[index]
            score = path.score + float(scores[token]) + log_prior
            yield _Path((*path.tokens, token), node, path.text + text, score, node is path.node)


def _merge_paths(paths: list[_Path]) -> list[_Path]:
    """Sum the `paths` that have the same state and text into the most probable of them. Return them best first.

    This assumes that they continue alike, so a path that ends in punctuation stays apart from one that does not.
    """
    groups: defaultdict[tuple[_Node, str, bool], list[_Path]] = defaultdict(list)
    for path in sorted(paths, key=lambda path: -path.score):
        groups[path.node, path.text, path.ends_in_separator].append(path)
    merged = (
        replace(group[0], score=float(np.logaddexp.reduce([path.score for path in group]))) for group in groups.values()
    )
    return sorted(merged, key=lambda path: -path.estimate)
