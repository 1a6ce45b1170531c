"""The Spark engine, on a real Spark whose executors are processes of their own."""

import os
import re
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from tests.engines.comparing import MAKERS, ROWS, assert_alike, described, saved
from tests.helpers import ROOT, refusal, results

LACKING = "pyspark" if find_spec("pyspark") is None else None if shutil.which("java") else "Java"
pytestmark = pytest.mark.skipif(
    bool(LACKING) and not os.environ.get("EVALREPORT_NEEDS_SPARK"),
    reason=f"{LACKING} is not installed. These tests need Java 17 and pip install -e '.[spark]'.",
)


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    import pyspark
    from pyspark.sql import SparkSession

    scratch = tmp_path_factory.mktemp("spark")
    environment = {
        "SPARK_HOME": str(Path(pyspark.__file__).parent),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        "SPARK_WORKER_DIR": str(scratch / "work"),
        "PYSPARK_PYTHON": sys.executable,
    }
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.master.rest.enabled": "false",
        "spark.executor.memory": "1g",
        "spark.executorEnv.PYTHONPATH": str(ROOT),
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
        yield session
        session.stop()


def frame_of(spark, table, name="a"):
    return spark.read.parquet(str(Path(saved(table, name, cuts=[3_000, 11_000])).absolute()))


def two_models(make):
    old, new = (make(model) for model in range(2))
    return described(old[["y_true"]].assign(old=old.iloc[:, -1], new=new.iloc[:, -1], id=np.arange(ROWS) * 7))


def test_a_task_that_is_lost_and_tried_again_counts_once(spark):
    table, marks = two_models(MAKERS["binary"]), Path("lost").absolute()
    frame = frame_of(spark, table)

    def unreliable(pieces):
        """On the first try of each pass, one partition's worker dies after it has passed its rows on."""
        from pyspark import TaskContext

        task = TaskContext.get()
        yield from pieces
        if task.partitionId() == 1 and task.attemptNumber() == 0 and len(marks.read_text()) < 2:
            marks.write_text(marks.read_text() + "x")
            os._exit(1)

    marks.write_text("")
    options = {"score": ["old", "new"], "weight": "w", "group": "ward", "slice": ["region"], "show": ["note"]}
    found = results(frame.mapInArrow(unreliable, frame.schema), **options)
    assert marks.read_text() == "xx"
    assert_alike(found, results(table, **options))


def test_mllib_vectors_in_a_table_whose_order_changes(spark):
    """Sparse or dense, they are scores. The rows come in another order each time, until they are cached."""
    from pyspark.ml.functions import array_to_vector
    from pyspark.sql.functions import udf

    table = MAKERS["multiclass"](0)
    scores = table.iloc[:, 2:].to_numpy()
    plain = table.iloc[:, :2].set_axis(["label", "prediction"], axis=1).astype(float).assign(probability=list(scores))
    luck = udf(lambda: os.urandom(4), "binary").asNondeterministic()
    frame = frame_of(spark, plain).withColumn("probability", array_to_vector("probability"))
    frame.coalesce(1).sortWithinPartitions(luck()).createOrReplaceTempView("scored")
    assert_alike(results("table:scored"), results({"scored": plain}), but="mistakes|examples")
    assert not spark.catalog.isCached("scored")


def test_paths_are_paired_by_their_ids(spark):
    old, new = (MAKERS["binary"](model).assign(id=np.arange(ROWS) * 7) for model in range(2))
    paths = saved(old, "old.parquet"), saved(new.sample(frac=1, random_state=0), "new.parquet")
    assert_alike(results(*paths, engine="spark"), results(*paths, engine="memory"), but="changes")


def test_faults_are_told_plainly(spark):
    table = MAKERS["binary"](0)
    table.loc[ROWS - 5, "y_score"] = np.nan
    path = saved(table)
    assert refusal(path, engine="spark") == refusal(path, engine="memory")
    assert "cannot be found" in refusal("table:absent")
    assert "The spark engine cannot do --top" in refusal(spark.range(3), top=10)


def test_the_example_in_the_docs(spark):
    (example,) = re.findall(r"^```py\n(.*?)^```", (ROOT / "docs/large-data.md").read_text("utf-8"), re.M | re.S)
    exec(example)
    assert "beats doing nothing" in Path("report.html").read_text("utf-8")
