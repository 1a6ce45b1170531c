"""Which engine reads a source, what each refuses, and where tables can lie."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake
from pyarrow import fs

from evalreport.common.parallel import progress
from evalreport.engines import locations, survey
from evalreport.engines.hashing import cell_hashes
from evalreport.engines.stream import Stream
from tests.engines.comparing import MAKERS, ROWS, assert_alike, both, described, saved
from tests.helpers import refusal, results

TABLE = described(MAKERS["binary"](0))


def is_streamed(found):
    return any("stream engine" in note for note in found.inferred)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(locations, "LARGE_ROWS", ROWS)
    return saved(TABLE)


def test_only_large_parquet_is_streamed_unasked(large):
    assert is_streamed(results(large))
    assert is_streamed(results("."))
    assert is_streamed(results({"model": large}))
    assert not is_streamed(results(saved(TABLE[:-1], "small.parquet")))
    assert not is_streamed(results(large, engine="memory"))


@pytest.mark.parametrize("options", [{"top": "1%"}, {"slice": ["auto"]}, {"slice": ["w"]}], ids=str)
def test_memory_takes_over_where_its_report_would_be_better(large, options):
    found = results(large, **options)
    assert not is_streamed(found)
    assert found.runs == results(large, engine="memory", **options).runs


def test_memory_takes_over_beside_a_csv_file(large):
    TABLE.to_csv("b.csv", index=False)
    assert not is_streamed(results(large, "b.csv"))
    assert "b.csv is neither" in refusal(large, "b.csv", engine="stream")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"top": 500}, "--top"),
        ({"slice": ["auto"]}, "--slice auto"),
        ({"labels": "a.parquet"}, "--labels"),
        ({"common_rows": True}, "--common-rows"),
        ({"query": "ward"}, "--query"),
    ],
)
def test_what_an_engine_cannot_do_is_refused_before_any_pass(monkeypatch, options, named):
    monkeypatch.delattr(Stream, "total")
    assert f"The stream engine cannot do {named}" in refusal(saved(TABLE), engine="stream", **options)


def test_rows_without_a_grade_are_refused():
    path = saved(TABLE[["note"]].assign(correct=TABLE.y_true.where(TABLE.index != ROWS - 3)))
    assert "Some rows have no grade" in refusal(path, grade=["correct"], drop_missing=True, engine="stream")


def test_a_table_that_the_sample_holds_whole_is_scored_exactly(monkeypatch):
    monkeypatch.setattr(survey, "SAMPLED_ROWS", ROWS)
    found, expected = both(saved(TABLE), slice=["region"])
    assert "every value is exact" in found.inferred[-1]
    assert (found.runs[0].metrics, found.runs[0].slices) == (expected.runs[0].metrics, expected.runs[0].slices)


def test_only_the_columns_in_use_are_read(monkeypatch):
    read, total = set(), Stream.total

    def noting(self, gather, columns, stage):
        read.update(columns[0])
        return total(self, gather, columns, stage)

    monkeypatch.setattr(Stream, "total", noting)
    results(saved(TABLE.assign(feature=0.5)), engine="stream", weight="w")
    assert {"y_true", "y_score", "w"} <= read
    assert "feature" not in read


def test_each_pass_shows_its_progress():
    seen = []
    token = progress.set(lambda *step: seen.append(step))
    results(saved(TABLE), engine="stream")
    progress.reset(token)
    assert {("Sampling", 7_000, ROWS), ("Pass 1", 14_000, ROWS), ("Pass 2", ROWS, ROWS)} <= set(seen)


def test_partitioned_folders_and_delta_tables():
    table = pa.Table.from_pandas(TABLE.assign(id=np.arange(ROWS) * 3))
    ds.write_dataset(table, "hive", format="parquet", partitioning=["region"], partitioning_flavor="hive")
    write_deltalake("delta", table[:500], partition_by=["region"])
    write_deltalake("delta", table, partition_by=["region"], mode="overwrite")
    for folder in ("hive", "delta"):
        assert_alike(*both(folder, slice=["region"]))


@pytest.mark.parametrize("name", ["absent.parquet", "cut.parquet", "damaged.parquet", "empty.parquet"])
def test_a_file_that_cannot_be_read(name):
    content = Path(saved(TABLE)).read_bytes()
    Path("cut.parquet").write_bytes(content[:-100])
    Path("damaged.parquet").write_bytes(content[:400_000] + bytes(150_000) + content[550_000:])
    saved(TABLE[:0], "empty.parquet")
    assert refusal(name, engine="stream").startswith(name)


def test_texts_hash_by_all_their_bytes_wherever_they_stand():
    texts = ["", "a", "a\0", "12345678", "123456789", "123456780", "x" * 100, "x" * 99 + "y", "é"]
    hashes = cell_hashes(pa.chunked_array([texts]))
    assert len(set(hashes)) == len(texts)
    assert (cell_hashes(pa.chunked_array([["other"], texts[::-1]]))[:0:-1] == hashes).all()


@pytest.fixture
def bucket(monkeypatch):
    """An S3 mock on loopback."""
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    settings = {
        "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": endpoint,
        "AWS_ALLOW_HTTP": "true",
    }  # fmt: skip
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    store = fs.S3FileSystem(endpoint_override=endpoint, region="us-east-1", allow_bucket_creation=True)
    store.create_dir("models")
    yield store
    server.stop()


def test_files_folders_and_delta_tables_in_s3(bucket):
    table = pa.Table.from_pandas(TABLE)
    expected = results({"a": table}, slice=["region"])
    pq.write_table(table, "models/runs/a.parquet", filesystem=bucket)
    for number, part in enumerate([table[:9_000], table[9_000:]]):
        pq.write_table(part, f"models/parts/a/part-{number}.parquet", filesystem=bucket)
    write_deltalake("s3://models/delta/a", table)
    for address in ("runs/a.parquet", "parts/a/", "delta/a"):
        assert_alike(results(f"s3://models/{address}", slice=["region"]), expected)
    assert results("s3://models/parts/a", top="1%").runs[0].rows == ROWS  # fetched whole, for the memory engine

    assert "Give the address of each run's table" in refusal("s3://models/runs")
    assert refusal("s3://dummy:hidden@models/absent").startswith("s3://models/absent: no such file")
    assert "hidden" not in str(results("s3://dummy:hidden@models/runs/a.parquet"))
