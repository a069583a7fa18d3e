"""Ctrl+C in the terminal that started the editor."""

import signal
import socket

from PySide6.QtCore import QCoreApplication, QSocketNotifier

from editor.window.main_window import MainWindow


def exit_on_interrupt(app: QCoreApplication, windows: list[MainWindow]) -> None:
    """Make Ctrl+C exit the event loop at once. Unsaved edits can be recovered at the next start."""
    # Python handles a signal only while Python code runs, so the signal must wake Qt's loop too.
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.fileno())
    signal.signal(signal.SIGINT, lambda number, frame: None)
    notifier = QSocketNotifier(receiver.fileno(), QSocketNotifier.Type.Read, app)

    def stop_listening() -> None:
        notifier.setEnabled(False)
        signal.set_wakeup_fd(-1)
        receiver.close()
        sender.close()

    def leave() -> None:
        if signal.SIGINT not in receiver.recv(64):
            return
        for window in windows:
            window.files.recovery.write()
            window.shutdown()
        app.exit(128 + signal.SIGINT)

    notifier.activated.connect(leave)
    app.aboutToQuit.connect(stop_listening)
