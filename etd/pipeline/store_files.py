"""Stores the files of the named pointers in DVC's cache, without writing to the files themselves.

`dvc commit` would not read a file whose size and modification time are unchanged, and would then
replace it by the older copy in the cache. This is a program of its own, because importing DVC
changes a process's logging.
"""

import sys

from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc_data.hashfile.hash import hash_file


def store(pointers: list[str]) -> None:
    with Repo() as repo:
        for pointer in pointers:
            (output,) = repo.stage.load_one(pointer).outs
            path, files = output.fs_path, output.fs
            repo.state.save(path, files, hash_file(path, files, "md5")[1])
            repo.commit(pointer, force=True, relink=False)
            # This lets `dvc checkout` of an earlier commit remove the file, while it is unchanged.
            repo.state.save_link(path, files)


if __name__ == "__main__":
    try:
        store(sys.argv[1:])
    except DvcException as error:
        sys.exit(str(error))
