import json

import numpy as np
import pytest

from maseval_hydra.analysis.compare import compare
from maseval_hydra.analysis.files import read_results
from maseval_hydra.errors import InputError
from tests.analysis.frames import factorial

CLEAN = "task_id,seed,system,passed,cost_usd,input_tokens\n007,0,a,true,0.5,1200\n7,0,a,false,1.25,30\n8,0,a,,,\n"


def read(tmp_path, text, name="trials.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_results(tmp_path / name)


@pytest.mark.parametrize(
    "rows",
    [
        ["007;0;a;WAHR;0,5;1.200", "7;0;a;FALSCH;1,250;30", "8;0;a;;;"],
        ["007;0; A ;Yes;$0.50;1,200", "", "7;0.0;a;no;$1.25;30.0", "8;0;a;N/A;NaN;-"],
        ["007;0;a;1,00;5e-1;1 200", "7;0;a;0;1.25;30", "8;0;a;null;;"],
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, rows):
    text = "\n".join(["\ufeffResults", "Task_ID;Seed;System;Passed;Cost_USD;Input_Tokens", *rows])
    result = compare(read(tmp_path, text)).as_dict()
    assert result == compare(read(tmp_path, CLEAN)).as_dict()
    expected = {"tasks": 3, "graded": 2, "pass_rate": 0.5, "cost_usd": 1.75, "input_tokens": 1230}
    assert result["conditions"][0].items() >= expected.items()


def test_numbers_survive_either_decimal_mark(tmp_path):
    costs = np.random.default_rng(0).lognormal(0, 4, 200).round(4)
    for marks in (",.", ".,"):
        rows = [f"t{n};0;1;" + f"{cost:,.4f}".translate(str.maketrans(",.", marks)) for n, cost in enumerate(costs)]
        assert read(tmp_path, "\n".join(["task_id;seed;passed;cost_usd", *rows])).cost_usd.tolist() == costs.tolist()


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_every_format_gives_the_result_of_the_frame_itself(tmp_path, suffix):
    frame, path = factorial(6).round(6), tmp_path / f"trials{suffix}"
    flat = frame.assign(**{name: frame[name].map(json.dumps) for name in ("tags", "agents", "evaluations", "signals")})
    if suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        (flat.to_csv if suffix == ".csv" else flat.to_parquet)(path, index=False)
    assert compare(read_results(path), cluster="kind").as_dict() == compare(frame, cluster="kind").as_dict()
    assert read_results(path).evaluations.tolist() == frame.evaluations.tolist()


def test_guarded_cells_and_versions_keep_their_text(tmp_path):
    frame = read(tmp_path, "task_id,seed,passed,version\n'=a,0,1,1.1\n'b,0,1,1.10\n")
    assert (frame.task_id.tolist(), frame.version.tolist()) == (["=a", "'b"], [1.1, "1.10"])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "task_id,seed,passed\na,0,true\nb,0,maybe\n", "line 3: passed is 'maybe'"),
        ("t.csv", "task_id,seed,passed\na,0,0.5\n", "line 2: passed"),
        ("t.csv", "task_id,seed,passed\n,0,1\n", "needs a task"),
        ("t.csv", "task_id,seed,passed,score\na,0,1,7\n", "from 0 to 1"),
        ("t.csv", "task_id;seed;passed;seconds\na;0;1;1,234\n", "decimals or thousands"),
        ("t.csv", "task_id,seed,passed\na,0,1\nThe end\n", "line 3: it has nothing but"),
        ("t.csv", "task_id,seed,ok\na,0,1\n", "passed"),
        ("t.jsonl", '{"task_id": "a", "seed": 0, "passed": true}\n{"task_id"\n', "line 2"),
        ("t.jsonl", '{"task_id": "a", "seed": 0, "passed": true, "agents": {"a": 1}}\n', "line 1: agents"),
        ("t.jsonl", '{"task_id": "a", "seed": 0, "passed": true, "evaluations": [1]}\n', "line 1: evaluations"),
        ("t.jsonl", '{"task_id": "a", "passed": true}\n', "seed"),
        ("t.jsonl", "", "no trials"),
        ("t.parquet", "text", "cannot be read"),
        ("t.xlsx", "text", ".csv, .jsonl or .parquet"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, name)


@pytest.mark.parametrize("other", ["0,5;30", "1;1.200"])
def test_round_thousands_are_thousands_in_a_file_with_decimal_commas(tmp_path, other):
    frame = read(tmp_path, f"task_id;seed;passed;seconds;input_tokens\na;0;1;1;2.000\nb;0;1;{other}\n")
    assert frame.input_tokens[0] == 2000


def test_a_count_with_three_decimals_stays_small_in_a_file_with_decimal_points(tmp_path):
    assert read(tmp_path, "task_id,seed,passed,seconds,tool_calls\na,0,1,0.500,2.000\n").tool_calls[0] == 2
