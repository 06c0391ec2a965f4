"""A script: `unshare.py UID GID PROGRAM...` runs a program in a user namespace where root has those ids.

Python 3.11 lacks `os.unshare`, and the `unshare` program of older distributions cannot choose the ids.
"""

import ctypes
import os
import sys

CLONE_NEWUSER = 0x10000000

if __name__ == "__main__":
    uid, gid, *command = sys.argv[1:]
    files = {"setgroups": "deny", "uid_map": f"{uid} {os.geteuid()} 1", "gid_map": f"{gid} {os.getegid()} 1"}
    if ctypes.CDLL(None).unshare(CLONE_NEWUSER):
        sys.exit("user namespaces are not allowed here")
    for name, content in files.items():
        os.write(os.open(f"/proc/self/{name}", os.O_WRONLY), content.encode())
    os.execvp(command[0], command)
