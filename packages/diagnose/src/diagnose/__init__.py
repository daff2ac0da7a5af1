"""Score a model's answers and explain each miss."""

from diagnose._comparisons.comparison import Comparison, compare_runs
from diagnose._comparisons.effects import ArmEffect
from diagnose._comparisons.entrants import Entrant, RecurringMiss, Repeat
from diagnose._comparisons.leaderboard import Leaderboard, Standing, read_leaderboard
from diagnose._comparisons.power import Power, SampleSize, estimate_power
from diagnose._diagnoses.causes import Cause, rank_causes
from diagnose._diagnoses.diagnosed_run import (
    DiagnosedRun,
    DiagnosedRuns,
    diagnose_run,
    diagnose_runs,
)
from diagnose._diagnoses.keeping import (
    current_diagnoses,
    stored_diagnoses,
    write_diagnoses,
    write_diagnosis,
)
from diagnose._diagnoses.summary import (
    DiagnosisSummary,
    LuckCount,
    read_diagnosis,
    shared_causes,
    shared_suspects,
)
from diagnose._diagnoses.suspects import SuspectReference
from diagnose._diagnoses.tables import diagnosis_tables
from diagnose._differences.differences import Difference as InputDifference
from diagnose._differences.side_by_side import ComparedFact
from diagnose._explanations.marking import Figure, Marking
from diagnose._explanations.readings import (
    BUILT_IN,
    Case,
    Claim,
    Reader,
    Reading,
    ReadingError,
    read_claims,
)
from diagnose._explanations.readings_file import ReadingsFile, read_readings
from diagnose._explanations.worksheets import worksheet_lines
from diagnose._files import require_outside_boards, write_csv
from diagnose._misses.categories import classify_miss
from diagnose._misses.diagnosis import diagnose_record
from diagnose._misses.miss import CallEvidence, Diagnosis, Miss, OtherReading, Part
from diagnose._misses.unread import resolve_unread_output
from diagnose._prompts.reader import PromptedReader
from diagnose._protocols import Deriving, Evaluator, Household
from diagnose._records.reading import read_record
from diagnose._records.record import Attempt, Record, RecordError, RunError, ToolCall, Totals, Turn
from diagnose._records.searches import Search, Source
from diagnose._repairs.attribution import REENTRY_PAIRS, Attribution, attribute_miss
from diagnose._runs.board import Board, StoredBoard
from diagnose._runs.exporting import write_predictions
from diagnose._runs.run import Run, read_run, run_on
from diagnose._scores.caveats import caveats_of, serving_note
from diagnose._scores.choices import Scoring, ScoringOptions
from diagnose._scores.conduct.searches import Contamination
from diagnose._scores.conduct.tool_use import ToolUse
from diagnose._scores.conduct.usage import Spread, known_total
from diagnose._scores.files import (
    joint_results_folder,
    last_baseline,
    write_model_scores,
    write_score,
    write_searches,
)
from diagnose._scores.hits import hits
from diagnose._scores.models import ModelScore, ModelScores, score_models
from diagnose._scores.rescoring import ChangedSide, Rescoring, rescored_folder
from diagnose._scores.scored_run import ScoredRun, score_run
from diagnose._scores.scoring import Score, ScoredRow, score, score_answers
from diagnose._scores.summary import ArmSummary, ProgramSummary, ScoreSummary
from diagnose._scores.worth import MovedScore, Worth
from diagnose._sources.board.folder import BoardFolder, read_board
from diagnose._sources.importing import import_predictions, imported_runs
from diagnose._sources.predictions import read_predictions
from diagnose._statistics.bootstrap import Bootstrap, paired_bootstrap
from diagnose._statistics.differences import ScoreDifference
from diagnose._statistics.sample_size import detectable_difference

__all__ = [
    "BUILT_IN",
    "REENTRY_PAIRS",
    "ArmEffect",
    "ArmSummary",
    "Attempt",
    "Attribution",
    "Board",
    "BoardFolder",
    "Bootstrap",
    "CallEvidence",
    "Case",
    "Cause",
    "ChangedSide",
    "Claim",
    "ComparedFact",
    "Comparison",
    "Contamination",
    "Deriving",
    "DiagnosedRun",
    "DiagnosedRuns",
    "Diagnosis",
    "DiagnosisSummary",
    "Entrant",
    "Evaluator",
    "Figure",
    "Household",
    "InputDifference",
    "Leaderboard",
    "LuckCount",
    "Marking",
    "Miss",
    "ModelScore",
    "ModelScores",
    "MovedScore",
    "OtherReading",
    "Part",
    "Power",
    "ProgramSummary",
    "PromptedReader",
    "Reader",
    "Reading",
    "ReadingError",
    "ReadingsFile",
    "Record",
    "RecordError",
    "RecurringMiss",
    "Repeat",
    "Rescoring",
    "Run",
    "RunError",
    "SampleSize",
    "Score",
    "ScoreDifference",
    "ScoreSummary",
    "ScoredRow",
    "ScoredRun",
    "Scoring",
    "ScoringOptions",
    "Search",
    "Source",
    "Spread",
    "Standing",
    "StoredBoard",
    "SuspectReference",
    "ToolCall",
    "ToolUse",
    "Totals",
    "Turn",
    "Worth",
    "attribute_miss",
    "caveats_of",
    "classify_miss",
    "compare_runs",
    "current_diagnoses",
    "detectable_difference",
    "diagnose_record",
    "diagnose_run",
    "diagnose_runs",
    "diagnosis_tables",
    "estimate_power",
    "hits",
    "import_predictions",
    "imported_runs",
    "joint_results_folder",
    "known_total",
    "last_baseline",
    "paired_bootstrap",
    "rank_causes",
    "read_board",
    "read_claims",
    "read_diagnosis",
    "read_leaderboard",
    "read_predictions",
    "read_readings",
    "read_record",
    "read_run",
    "require_outside_boards",
    "rescored_folder",
    "resolve_unread_output",
    "run_on",
    "score",
    "score_answers",
    "score_models",
    "score_run",
    "serving_note",
    "shared_causes",
    "shared_suspects",
    "stored_diagnoses",
    "worksheet_lines",
    "write_csv",
    "write_diagnoses",
    "write_diagnosis",
    "write_model_scores",
    "write_predictions",
    "write_score",
    "write_searches",
]
