"""A run that can be killed and carried on: no case is examined twice, and no stale file is left."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from oculi.core.case import Case
from oculi.io.discovery import RESULTS_MARKER
from oculi.pipeline.predictor import Examination
from oculi.runs.executors import Executor, Task
from oculi.runs.journal import Answer, Journal
from oculi.runs.output_folder import OutputFolder


@dataclass(frozen=True, kw_only=True)
class Product:
    """A kind of file that is made of each examination, while its pixels are in memory."""

    subfolder: str
    make: Callable[[Case, Examination, str], dict[str, bytes]]
    """From a case, its examination and its key in the journal, to the content of files by name."""
    durable: bool = False
    """Whether each file must survive a power cut, because another program may pick it up."""


@dataclass(frozen=True)
class Run:
    """Answers cases into a folder. A file of an earlier run is kept while its answer holds."""

    folder: OutputFolder
    journal: Journal
    executor: Executor
    products: Sequence[Product]

    def answers(self, cases: Iterable[Case]) -> Generator[Answer, None, None]:
        """One for each case, in order. Each is on disk by the time it is given."""
        in_use = set()
        with closing(self.executor.run(map(self._task, cases))) as answers:
            for answer in answers:
                for subfolder, names in answer.files.items():
                    in_use.add(subfolder)
                    for name in names:
                        self.folder.keep(name)
                self.journal.add_to_run(answer)
                yield answer
        for subfolder in in_use:
            self.folder.keep(f"{subfolder}/{RESULTS_MARKER}")

    def _task(self, case: Case) -> Task:
        key = self.journal.key(case)
        earlier = self._intact_answer(key)
        finish = partial(self._finish, case, key, earlier)
        is_whole = earlier and all(product.subfolder in earlier.files for product in self.products)
        return Task(case, earlier if is_whole else None, finish)

    def _intact_answer(self, key: str) -> Answer | None:
        """With only the files that are still on disk. An error may pass, so it is tried again."""
        answer = self.journal.get(key)
        if answer is None or answer.record.status == "error":
            return None
        intact = {
            subfolder: names
            for subfolder, names in answer.files.items()
            if all(_has_content(self.folder.path / name) for name in names)
        }
        return replace(answer, files=intact)

    def _finish(
        self, case: Case, key: str, earlier: Answer | None, examination: Examination
    ) -> Answer:
        is_unchanged = earlier and earlier.record == examination.record
        files = dict(earlier.files) if earlier and is_unchanged else {}
        for product in self.products:
            if product.subfolder in files:
                continue
            names = files[product.subfolder] = []
            for name, content in product.make(case, examination, key).items():
                names.append(f"{product.subfolder}/{name}")
                self.folder.write(names[-1], content, durable=product.durable)
        answer = Answer(key, examination.record, files)
        self.journal.put(answer)
        return answer


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0
