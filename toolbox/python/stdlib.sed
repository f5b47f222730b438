# subprocess: children can be started.
s/^_can_fork_exec = .*/_can_fork_exec = True/

# asyncio: with no threads or signals, nothing has to wake the loop through a pair of sockets.
/^    def _\(make\|close\)_self_pipe(self):$/a\        self._ssock = self._csock = None\n        return
