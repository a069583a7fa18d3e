"""The answer at the end of a net, shown with the photo: its top classes, its boxes, or its map of classes."""

from collections.abc import Sequence
from math import isfinite

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from compute.arrays import Array, HostArray
from compute.device import Device
from compute.inputs.feeding import Feed
from compute.inputs.memo import Memo
from compute.job import LayerResult
from compute.preview.cards import HUGE, Card, Extents, HeatMap, Preview, Ranking, Role, format_value
from compute.preview.photo_cards import ClassList, ClassRow, Fractions, MarkedBox, Photo, Pixels
from compute.preview.photo_pixels import image_pixels, tensor_pixels
from compute.preview.pinned import PinnedTensor, changed_settings
from compute.preview.request import Request, Shown, Subject
from compute.results.answers import gives_answer
from compute.results.detections import Detector, detector_labels, detector_of, read_detections, worth_showing
from compute.results.framing import Corners, Frame, frame_of
from compute.results.labels import Labels, Naming, class_title, read_labels
from compute.results.scores import class_count, top_classes
from params.files import FileError
from params.wording import counted

_MOST_BOXES = 200
_MOST_CLASSES = 2**16
_BACKGROUND_NAMES = ("background", "__background__", "none_of_the_above")
_BLANK = Pixels(bytes([128] * 3), 1, 1)
_OVERLAY = Shown(Subject.OVERLAY)


def with_requested_answer(
    preview: Preview, request: Request, result: LayerResult, feed: Feed | None, memo: Memo
) -> Preview:
    """`with_answer` for the window. Class names are sought nearby only if weights are loaded."""
    naming = Naming()
    if request.weights and (model := request.weights.path):
        naming = Naming(None, (request.folder or model.parent, model.parent))
    if path := request.source.labels:
        try:
            naming = Naming(memo.read(read_labels, path))
        except FileError as error:
            preview = replace(preview, notes=(*preview.notes, str(error)))
    overlay = request.view_options.shown == _OVERLAY
    return with_answer(preview, result, feed, naming, overlay=overlay, pinned=request.pinned, memo=memo)


def boxes_picture(request: Request, result: LayerResult, feed: Feed | None, memo: Memo) -> Card | None:
    """A detector's photo with its boxes, as one variant of a comparison. None for any other layer."""
    if not detector_of(result.layer):
        return None
    empty = Preview(view_options=request.view_options)
    cards = with_requested_answer(empty, replace(request, pinned=None), result, feed, memo).cards
    return cards[0] if cards else None


def with_answer(
    preview: Preview,
    result: LayerResult,
    feed: Feed | None,
    naming: Naming,
    *,
    overlay: bool = False,
    pinned: PinnedTensor | None = None,
    memo: Memo | None = None,
) -> Preview:
    """Put the answer in place of the usual cards, if the layer has one. `feed` is None if it ran alone."""
    top = result.tops[0] if result.tops else None
    if top is None or not top.size or preview.fault:
        return preview
    memo = memo or Memo()
    frame = frame_of(feed, memo) if feed else None
    answer = _Answer(preview, result, top, frame, naming, memo)
    is_map = frame is not None and top.ndim == 4 and min(top.shape[2:]) > 1
    detector = detector_of(result.layer)
    if is_map and not detector:
        preview = replace(preview, offered=(*preview.offered, (_OVERLAY, Subject.OVERLAY.value)))
    if preview.view_options.shown != Shown():
        return preview
    with result.device.guarded():
        if detector:
            extents = Extents(items=len(result.bottoms[0]))
            return replace(preview, cards=answer.detections(detector, pinned), extents=extents)
        if is_map and overlay:
            options = replace(preview.view_options, shown=_OVERLAY)
            cards = answer.overlay()
            shows_classes = isinstance(cards[-1], ClassList)  # of all channels, so there is none to pick
            extents = Extents(items=len(top)) if shows_classes else preview.extents
            return replace(preview, cards=cards, view_options=options, extents=extents)
        if feed and (classes := class_count(top)) and gives_answer(result.snapshot, result.index):
            return replace(preview, cards=answer.classification(classes))
    return preview


class _Answer(Struct, frozen=True):
    """Makes the cards for each kind of answer."""

    usual: Preview
    result: LayerResult
    top: Array
    frame: Frame | None
    naming: Naming
    memo: Memo

    def detections(self, detector: Detector, pinned: PinnedTensor | None) -> tuple[Card, ...]:
        photo, legend = self._boxes(detector, self.result.device.to_host(self.top))
        variants = [card for card in self.usual.cards if card.role is Role.VARIANT]
        if pinned and not pinned.is_weights and (earlier := detector_of(pinned.layer)):
            before, _ = self._boxes(earlier, pinned.values())
            changes = changed_settings(pinned.layer, self.result.layer)
            return replace(before, title="Pinned", detail=changes, role=Role.PINNED), photo, *variants
        return (photo, *variants) if variants else (photo, legend)

    def _boxes(self, detector: Detector, rows: HostArray) -> tuple[Photo, ClassList]:
        labels = self.memo.call(detector_labels, detector, self.naming)
        item = min(self.usual.view_options.item, len(self.result.bottoms[0]) - 1)
        found = [each for each in read_detections(rows, self.frame, labels) if each.item == item]
        least = detector.least_shown_score
        shown, others = worth_showing(found, least)
        boxes = tuple(
            MarkedBox(self._fractions(box.box), box.label, f"{box.name}: {box.score:.2f}", box.score < least)
            for box in shown[:_MOST_BOXES]
            if all(map(isfinite, box.box))
        )
        advice = f"{others} (visualize_threshold sets the limit)" if found and others else others
        photo = replace(self._photo(Role.OUTPUT, item), boxes=boxes, footers=(advice, others))
        listed = [ClassRow(each.label, each.name, f"{each.score:.3f}", each.score) for each in shown]
        title = counted(sum(each.score >= least for each in shown), "detection")
        return photo, _legend(photo, title, listed, labels, self.naming.misfit(detector.classes))

    def classification(self, classes: int) -> tuple[Card, ...]:
        labels = self.memo.call(Naming.for_classes, self.naming, classes)
        cards = self.usual.cards
        is_comparing = any(card.role in (Role.PINNED, Role.VARIANT) for card in cards)
        if self.frame is None or self.frame.image is None or is_comparing:
            return tuple(_named(c, labels) if isinstance(c, Ranking) and labels else c for c in cards)
        scores = self.result.device.to_host(self.top[self._item])
        ranking = ClassList(
            title="Top five" if classes >= 5 else "Classes",
            role=Role.OUTPUT,
            detail=self.naming.misfit(classes) or _origin(labels),
            rows=_ranked_rows(scores, labels, self.result.layer.traits.gives_distances),
            lacks_names=labels is None,
        )
        titles = {Role.INPUT: "Layer's input", Role.OUTPUT: "All scores"}
        details = (
            replace(card, title=titles[card.role], role=Role.DETAIL, optional=True)
            for card in cards
            if card.role in titles
        )
        return self._photo(Role.INPUT, self._item), ranking, *details

    def overlay(self) -> tuple[Card, ...]:
        photo = self._photo(Role.PICTURE, self._item)
        if gives_answer(self.result.snapshot, self.result.index):
            classes = self.memo.derive(_class_map, self.top, self.result.device, self._item)
            if classes is not None:
                return self._segmentation(photo, classes)
        output = self.usual.card(Role.OUTPUT)
        if not isinstance(output, HeatMap) or output.tiles:
            return self.usual.cards
        return replace(photo, heat=output), output

    def _segmentation(self, photo: Photo, classes: HostArray) -> tuple[Card, ...]:
        count = self.top.shape[1] if self.top.shape[1] > 1 else _argmax_classes(self.result)
        labels = self.memo.call(Naming.for_classes, self.naming, count)
        shares = (np.bincount(classes.reshape(-1)) / classes.size).astype(np.float32)
        rows = tuple(
            ClassRow(best.label, best.name, f"{best.score:.1%}", best.score)
            for best in top_classes(shares, labels, int(np.count_nonzero(shares)))
        )
        has_background = class_title(labels, 0).lower() in _BACKGROUND_NAMES if labels else count == 2
        photo = replace(
            photo,
            role=Role.OUTPUT,
            classes=Pixels(classes.astype(np.uint8).tobytes(), *classes.shape),
            clear_class=0 if has_background else None,
            footers=("each place has the colour of its best class", ""),
        )
        return photo, _legend(photo, "Share of the picture", rows, labels, self.naming.misfit(count))

    @property
    def _item(self) -> int:
        return min(self.usual.view_options.item, len(self.top) - 1)

    def _photo(self, role: Role, item: int) -> Photo:
        if (frame := self.frame) is None:
            return Photo(title="Boxes", role=role, rgb=_BLANK)
        if frame.image is None:
            rgb = self.memo.derive(tensor_pixels, frame.tensor, min(item, len(frame.tensor) - 1))
        else:
            rgb = self.memo.read(image_pixels, frame.image)
        size = f"{frame.width}×{frame.height}"
        return Photo(title=frame.name, detail=size, role=role, rgb=rgb, seen=self._fractions(frame.seen))

    def _fractions(self, box: Corners) -> Fractions:
        width, height = (self.frame.width, self.frame.height) if self.frame else (1, 1)
        return box[0] / width, box[1] / height, box[2] / width, box[3] / height


def _legend(
    photo: Photo, title: str, rows: Sequence[ClassRow], labels: Labels | None, misfit: str
) -> ClassList:
    is_wide = photo.rgb.width >= 1.5 * photo.rgb.height  # then there is more room below it than beside
    remark = f"names: {labels.path.name}" if labels else misfit or "no class names loaded"
    return ClassList(
        title=title,
        role=Role.DETAIL if is_wide else Role.PICTURE,
        rows=tuple(rows),
        is_legend=True,
        optional=True,
        remark=remark,
        clear_class=photo.clear_class,
        lacks_names=labels is None,
    )


def _origin(labels: Labels | None) -> str:
    return labels.path.name if labels else "no class names are loaded"


def _named(card: Ranking, labels: Labels) -> Ranking:
    names = tuple(labels.names.get(index, "") for index, _ in card.entries)
    return replace(card, names=names, detail=labels.path.name)


def _ranked_rows(scores: HostArray, labels: Labels | None, are_distances: bool) -> tuple[ClassRow, ...]:
    """Probabilities are percentages. The bars of other scores run from the worst of all to the best."""
    sign = -1 if are_distances else 1
    scores = sign * scores
    finite = scores[abs(scores) < HUGE]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    are_probabilities = low >= 0 and abs(scores.sum() - 1) < 1e-3
    rows = []
    for best in top_classes(scores, labels):
        if are_probabilities:
            value, share = f"{best.score:.1%}", best.score
        else:
            value, share = format_value(sign * best.score), max(best.score - low, 0) / (high - low or 1)
        rows.append(ClassRow(best.label, best.name, value, share))
    return tuple(rows)


def _class_map(top: Array, device: Device, item: int) -> HostArray | None:
    """The best channel at each place, or a single channel's values if those are class numbers."""
    if top.shape[1] > 1:
        return device.to_host(top[item].argmax(0))
    plane = device.to_host(top[item, 0])
    are_numbers = (plane >= 0) & (plane < _MOST_CLASSES) & (plane == plane.round())
    return plane.astype(int) if are_numbers.all() else None


def _argmax_classes(result: LayerResult) -> int:
    """A layer that gives class numbers has chosen among the channels of its bottom."""
    scores = result.bottoms[0]
    return int(scores.shape[1]) if scores.ndim > 1 else 0
