"""Reads a video file as a stream of timed pictures, as a player would show them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition
from PIL import Image

from ..errors import InputError

MAX_PIXELS = 262_144
# Self-contained formats only: FFmpeg would follow a playlist to other files and URLs, and would play a text file.
FORMATS = "mov,matroska,avi,gif,mpegts,mpeg,flv,asf,mxf,ogg,mp3,wav,flac,aac,aiff"
# Seconds by which the header and the tracks of a sound file may disagree.
SLACK = 1.0
# A clock that jumps further than this, back or forth, is broken or was restarted where two recordings were joined.
# Time then carries on from the last picture.
MAX_REWIND = 1.0
MAX_GAP = 86_400.0


@dataclass(frozen=True)
class Frame:
    """The RGB picture on screen `time` seconds after the start of playback."""

    time: float
    image: Image.Image


@dataclass(frozen=True)
class _Sound:
    """A packet of audio, which may go on after the last picture."""

    end: float


class _Damage:
    """A packet that is incomplete or does not decode."""


class Video:
    """A video file. `duration` is what its header states; `end` and `cut_off` are known once `frames` is exhausted."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.end = 0.0
        self.cut_off = False
        with open_media(path) as container:
            self._track = _picture_track(container, path.name)
            self._start = (container.start_time or 0) / av.time_base
            self.duration = container.duration / av.time_base if container.duration else None

    def frames(self, interval: float = 1.0) -> Iterator[Frame]:
        """The picture on screen at each multiple of `interval`. One that the file holds for longer is repeated."""
        with open_media(self.path) as container:
            stream = container.streams.video[self._track]
            pictures = self._pictures(container, stream)
            first = next(pictures, None)
            if first is None:
                raise InputError(f"No picture in {self.path.name} could be decoded; export or copy the video again.")
            start, shown = first
            upcoming = next(pictures, None)
            image = None
            for tick in count(max(0, math.floor(start / interval))):
                time = round(tick * interval, 3)
                while upcoming and upcoming[0] <= time:
                    shown, image = upcoming[1], None
                    upcoming = next(pictures, None)
                if upcoming is None and time >= self.end:
                    return
                image = image or _as_displayed(shown, float(stream.sample_aspect_ratio or 1))
                yield Frame(time, image)

    def _pictures(self, container: InputContainer, stream: av.VideoStream) -> Iterator[tuple[float, av.VideoFrame]]:
        """Every picture that decodes, with its time to the millisecond. Sets `end` and `cut_off` after the last."""
        origin, unit = self._start, stream.time_base or 0
        time = picture_end = sound_end = 0.0
        damaged_at = -math.inf
        for piece in _read(container, stream):
            if isinstance(piece, _Damage):
                damaged_at = picture_end
            elif isinstance(piece, _Sound):
                sound_end = piece.end - origin
            else:
                # AVI has no presentation times, and those that FFmpeg guesses are out of order with B-frames.
                stamp = piece.dts if container.format.name == "avi" else piece.pts
                previous, time = time, picture_end if stamp is None else float(stamp * unit) - origin
                if not -MAX_REWIND < time - previous < MAX_GAP:
                    origin, time = origin + time - picture_end, picture_end
                picture_end = time + float(piece.duration * unit)
                yield round(time, 3), piece
        ends_damaged = damaged_at > picture_end - SLACK
        self.end = round(picture_end if ends_damaged else max(picture_end, sound_end), 3)
        # Matroska counts a late start into its duration and MP4 does not, so either reading passes.
        self.cut_off = ends_damaged or self.end + max(self._start, 0) < (self.duration or 0) - SLACK


def tracks(path: Path) -> set[str]:
    """Which of "video" and "audio" the file holds. Cover art is no video, and an unknown codec no audio."""
    with open_media(path) as container:
        pictures = any(not stream.disposition & Disposition.attached_pic for stream in container.streams.video)
        sound = any(stream.codec_context for stream in container.streams.audio[:1])
        return {kind for kind, held in (("video", pictures), ("audio", sound)) if held}


def open_media(path: Path) -> InputContainer:
    if not path.is_file():
        raise InputError(f"There is no file at {path}; check the path.")
    try:
        # An absolute path cannot be taken for a URL, as "cam:1.mp4" would be.
        return av.open(str(path.absolute()), container_options={"format_whitelist": FORMATS}, metadata_errors="replace")
    except PermissionError as error:
        raise InputError(f"{path.name} may not be read; check its permissions.") from error
    except av.FFmpegError as error:
        raise InputError(
            f"{path.name} is not a video, or lacks its index; give a complete MP4, MOV, MKV, WebM, AVI or GIF file, "
            "or a sound recording."
        ) from error


def _picture_track(container: InputContainer, name: str) -> int:
    """The position of the first video track that is not cover art."""
    for position, stream in enumerate(container.streams.video):
        if stream.disposition & Disposition.attached_pic:
            continue
        if not stream.codec_context:
            raise InputError(f"{name} uses a video codec that cannot be decoded; convert it to H.264 MP4.")
        return position
    raise InputError(f"{name} has no picture track; give a file with video in it.")


def _read(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame | _Sound | _Damage]:
    """The pictures in order, and between them how far the sound reaches and where the file is damaged."""
    stream.thread_type = "AUTO"
    try:
        for packet in container.demux(stream, *container.streams.audio):
            if packet.size == 0 and packet.dts is None:
                break  # PyAV's end marker. It fails on the later ones if a stream first appeared in mid-file.
            if packet.is_corrupt:
                yield _Damage()
            if packet.stream is stream and packet.size:
                yield from _decode(stream, packet)
            elif packet.stream is not stream and packet.pts is not None and packet.time_base:
                yield _Sound(float((packet.pts + (packet.duration or 0)) * packet.time_base))
    except av.FFmpegError:
        yield _Damage()
    yield from _decode(stream, None)


def _decode(stream: av.VideoStream, packet: "av.Packet[Any] | None") -> Sequence[av.VideoFrame | _Damage]:
    """Without a packet, the pictures that the decoder still holds."""
    try:
        return stream.decode(packet)
    except av.FFmpegError:
        return [_Damage()]


def _as_displayed(picture: av.VideoFrame, pixel_aspect: float) -> Image.Image:
    width, height = picture.width * pixel_aspect, picture.height
    scale = min(1.0, math.sqrt(MAX_PIXELS / (width * height)))
    image: Image.Image = picture.to_image(  # type: ignore[no-untyped-call]
        width=max(1, int(width * scale)), height=max(1, int(height * scale)), interpolation="AREA"
    )
    return image.rotate(90 * round(picture.rotation / 90), expand=True)
