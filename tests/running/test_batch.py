import multiprocessing
import shutil
import sys
import threading

import psutil
from distributed import Client, LocalCluster

import dualjit
from dualjit import Job
from dualjit.io.batch import Task, folder_names
from dualjit.io.processes import run_here


def test_a_root_carries_on_past_a_bad_sequence_and_skips_what_is_done(
    cli, sequence, tmp_path, contents, unbroken
):
    for name in "abc":
        shutil.copytree(sequence, tmp_path / "root" / name)
    (tmp_path / "root" / "b" / "init.txt").write_text("1,1,5,5,0,0")
    status, said = cli(tmp_path / "root", "-o", tmp_path / "out", "--threads", 2)
    assert status == 2
    assert "init.txt, line 1" in said
    assert "3 sequences: 2 tracked, 1 failed (b)" in said

    shutil.copy(sequence / "init.txt", tmp_path / "root" / "b")
    status, said = cli(tmp_path / "root", "-o", tmp_path / "out", "--threads", 1)
    assert status == 0
    assert "1 tracked, 2 already finished" in said
    assert all(contents(tmp_path / "out" / name) == unbroken for name in "abc")


def test_sources_of_one_name_get_folders_of_their_own():
    names = folder_names(["mon/Clip.mp4", "tue/clip.mp4", "tue/other.mp4"])
    assert names == ["mon-Clip.mp4", "tue-clip.mp4", "other"]


def test_a_killed_process_fails_only_its_own_sequence(sequence, tmp_path, unbroken, wait_for_rows):
    others = set(multiprocessing.active_children())

    def kill():
        wait_for_rows(tmp_path / "a")
        (worker,) = set(multiprocessing.active_children()) - others
        worker.kill()

    threading.Thread(target=kill).start()
    tasks = [Task(Job(sequence), tmp_path / name) for name in "ab"]
    first, second = run_here(tasks, 1, lambda: False)
    assert "killed" in first.error
    assert second.outcome.finished


def test_a_cluster_survives_a_worker_killed_in_mid_sequence(
    cli, sequence, tmp_path, contents, unbroken, wait_for_rows
):
    copies = [shutil.copytree(sequence, tmp_path / name) for name in "ab"]
    folder, finished_at_kill = tmp_path / "out", []
    settings = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1"}
    with LocalCluster(**settings, dashboard_address="127.0.0.1:0") as cluster, Client(cluster):
        worker = psutil.Process(cluster.workers[0].pid)

        def kill():
            wait_for_rows(folder / "a")
            worker.kill()
            finished_at_kill.append(dualjit.load(folder / "a").info.finished)

        threading.Thread(target=kill).start()
        status, said = cli(*copies, "-o", folder, "--scheduler", cluster.scheduler_address)
    assert (status, finished_at_kill) == (0, [False]), said
    assert contents(folder / "a") == contents(folder / "b") == unbroken


def test_a_missing_extra_gives_the_command_that_installs_it(cli, sequence, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, said = cli(sequence, "-o", tmp_path, "--scheduler", "tcp://127.0.0.1:1")
    assert (status, 'pip install ".[cluster]"' in said) == (2, True)
