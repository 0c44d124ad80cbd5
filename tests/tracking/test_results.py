from maseval_hydra import load_results, run
from maseval_hydra.analysis.compare import compare
from tests.conftest import write_tasks


def test_a_setting_is_a_condition_even_if_it_ends_like_one_that_is_not():
    tasks = write_tasks({"prompt": "Say 42", "solution": [{"answer": "42"}]})
    run([tasks, "model=reference", "+model.params.name=a,b", "model.retries=1,2"])
    frame = load_results()
    assert "model.retries" not in frame
    assert [each.condition["model.params.name"] for each in compare(frame).conditions] == ["a", "b"]
