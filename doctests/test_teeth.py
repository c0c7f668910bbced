"""Break each workload in turn: at least one example must then fail."""

import functools

import pytest

from armnn_py.backends import backend_ids, get_backend
from armnn_py.spec.catalog import public_entries
from armnn_py.spec.examples import Verdict, availability, backends_for, examples_of, run_examples

WORKLOADS = [
    pytest.param(backend_id, workload, id=f"{backend_id}-{workload.__name__}")
    for backend_id in backend_ids()
    if availability(backend_id)
    for workload in get_backend(backend_id).layer_support.workloads
]


@functools.cache
def workloads_run_by(entry, backend_id):
    return {type(task.workload) for task in run_examples(entry, backend_id).tasks}


@pytest.mark.parametrize(("backend_id", "workload"), WORKLOADS)
def test_an_example_notices(backend_id, workload):
    entries = [
        entry for entry in public_entries() if examples_of(entry) and backend_id in backends_for(entry)
    ]
    likeliest_first = sorted(entries, key=lambda entry: entry.value not in (workload, workload.layer_type))
    assert any(
        run_examples(entry, backend_id, broken=workload).verdict is Verdict.FAILED
        for entry in likeliest_first
        if workload in workloads_run_by(entry, backend_id)
    ), "every example passes although this workload gives wrong outputs"
