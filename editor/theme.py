"""Colours and the style sheet. The theme is light or dark, as the user or the system chooses."""

from msgspec import Struct
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from editor.storage.settings import Settings
from params.schema.findings import Severity
from params.schema.layer_type import Family, LayerType


class Theme(Struct, frozen=True):
    dark: bool
    base: str
    window: str
    band: str  # headings within a list
    border: str
    text: str
    muted: str
    accent: str
    selection: str
    edge: str
    error: str
    warning: str

    def severity(self, severity: Severity) -> str:
        colours = {Severity.ERROR: self.error, Severity.WARNING: self.warning, Severity.NOTE: self.muted}
        return colours[severity]


LIGHT = Theme(
    dark=False,
    base="#ffffff",
    window="#f3f4f6",
    band="#eceef1",
    border="#d3d7dd",
    text="#1c2026",
    muted="#6b7480",
    accent="#2563d9",
    selection="#d9e6fd",
    edge="#98a1ad",
    error="#cf2e2e",
    warning="#a86400",
)
DARK = Theme(
    dark=True,
    base="#1c1f24",
    window="#25292f",
    band="#2c3138",
    border="#3c424b",
    text="#e4e7eb",
    muted="#97a0ac",
    accent="#6ea3ff",
    selection="#28426e",
    edge="#6f7986",
    error="#ff7b72",
    warning="#e3b341",
)

THEME_CHOICES = ("system", "light", "dark")

# Each is dark enough for white text, on either background.
_FAMILY_COLOURS = {
    Family.DATA: "#5b6472",
    Family.LEARNED: "#3364b0",
    Family.POOLING: "#2c7a56",
    Family.ACTIVATION: "#a4443a",
    Family.NORMALIZATION: "#744fa8",
    Family.SHAPE: "#8a6420",
    Family.RECURRENT: "#1f7686",
    Family.LOSS: "#a03a74",
    Family.METRIC: "#62742a",
    Family.OTHER: "#6f6259",
}


def family_colour(kind: LayerType | None) -> str:
    return _FAMILY_COLOURS[kind.family if kind else Family.OTHER]


def theme() -> Theme:
    """The current theme. Widgets call this when painting, and get a PaletteChange event when it changes."""
    return DARK if QGuiApplication.palette().color(QPalette.ColorRole.Base).lightness() < 128 else LIGHT


def follow_system(app: QApplication) -> None:
    """Apply the theme in the settings. If that is the system's, keep in step with it."""
    app.setStyle("Fusion")

    def follow() -> None:
        choose_theme(Settings().get("theme", "system"))

    app.styleHints().colorSchemeChanged.connect(follow)
    follow()


def choose_theme(choice: str) -> None:
    """Apply one of `THEME_CHOICES` to every window."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system = DARK if app.styleHints().colorScheme() == Qt.ColorScheme.Dark else LIGHT
    apply_theme(app, {"light": LIGHT, "dark": DARK}.get(choice, system))


def apply_theme(app: QApplication, colours: Theme) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.base), QColor(colours.window))
    for roles, colour in (
        ((role.Base, role.Button, role.ToolTipBase), colours.base),
        ((role.AlternateBase,), colours.window),
        ((role.Text, role.WindowText, role.ButtonText, role.HighlightedText, role.ToolTipText), colours.text),
        ((role.PlaceholderText,), colours.muted),
        ((role.Highlight,), colours.selection),
        ((role.Link, role.Accent), colours.accent),
        ((role.Mid,), colours.border),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.edge))
    app.setPalette(palette)
    app.setStyleSheet(_STYLE_SHEET.format(c=colours))


_STYLE_SHEET = """
QToolTip {{ color: {c.text}; background: {c.base}; border: 1px solid {c.edge}; padding: 5px; }}
QToolBar {{ border: none; border-bottom: 1px solid {c.border}; padding: 3px 6px; spacing: 4px; }}
QStatusBar {{ border-top: 1px solid {c.border}; }}
QStatusBar::item {{ border: none; }}
QSplitter::handle {{ background: {c.border}; }}
QTabWidget::pane {{ border: none; border-top: 1px solid {c.border}; }}
QTabBar {{ qproperty-drawBase: 0; }}
QTabBar::tab {{ padding: 4px 10px; border: none; border-top: 2px solid transparent; color: {c.muted}; }}
QTabBar::tab:selected {{ background: {c.base}; border-top-color: {c.accent}; color: {c.text}; }}
QTabBar::tab:focus {{ background: {c.selection}; }}
QLineEdit[filter="true"] {{ border: 1px solid {c.border}; border-radius: 4px; padding: 3px; margin: 5px; }}
QLineEdit[filter="true"]:focus {{ border-color: {c.accent}; }}
QLineEdit[refused="true"] {{ border: 2px solid {c.error}; }}
QScrollBar {{ background: {c.base}; border: none; }}
QScrollBar:vertical {{ width: 12px; }}
QScrollBar:horizontal {{ height: 12px; }}
QScrollBar::handle {{ background: {c.border}; border-radius: 3px; margin: 3px; }}
QScrollBar::handle:vertical {{ min-height: 28px; }}
QScrollBar::handle:horizontal {{ min-width: 28px; }}
QScrollBar::handle:hover {{ background: {c.edge}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QFrame[drop="true"] {{ background: rgba(70, 130, 240, 60); border: 2px solid {c.accent}; }}
QToolButton {{ border: 1px solid transparent; border-radius: 4px; }}
QToolButton:hover {{ background: {c.band}; border-color: {c.border}; }}
QToolBar QToolButton {{ padding: 2px 0; }}
QPushButton, ChoiceButton, QToolButton[framed="true"] {{
    background: {c.base}; border: 1px solid {c.border}; border-radius: 4px; padding: 3px 9px;
}}
QToolButton[framed="true"] {{ padding: 2px 4px; }}
QDialog QPushButton {{ min-width: 56px; padding: 4px 10px; }}
QPushButton:hover, ChoiceButton:hover, QToolButton[framed="true"]:hover {{ border-color: {c.edge}; }}
QPushButton:focus, QPushButton:default, ChoiceButton:focus {{ border-color: {c.accent}; outline: none; }}
QPushButton:pressed, QPushButton:checked, QToolButton:pressed, QToolButton:checked,
QToolButton[framed="true"]:checked {{ background: {c.selection}; border-color: {c.accent}; }}
QPushButton::menu-indicator {{ subcontrol-position: right center; right: 4px; }}
ChoiceButton {{ combobox-popup: 0; }}
ChoiceButton QAbstractItemView {{
    border: 1px solid {c.edge}; selection-background-color: {c.selection}; selection-color: {c.text};
}}
ChoiceButton QAbstractItemView::item {{ padding: 3px 6px; }}
ChoiceButton::drop-down {{ border: none; width: 0; }}
QLabel[muted="true"] {{ color: {c.muted}; }}
QFrame[notice="true"] {{ background: {c.selection}; border-bottom: 1px solid {c.border}; }}
"""
