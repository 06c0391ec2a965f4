"""What a message holds besides words: files become attachments, and the rest a line of text."""

import mimetypes

from telegram import ExternalReplyInfo, Message, PhotoSize

from remembot.contract import Attachment
from remembot.wording import Words

# Vision models scale larger pictures down.
_LONGEST_SIDE = 1600
# With the name and type of a file that has none. An animation is a document too, so it comes first.
_FILES = (
    ("animation", "animation.mp4", "video/mp4"),
    ("document", "document", ""),
    ("voice", "voice.ogg", "audio/ogg"),
    ("audio", "audio.mp3", "audio/mpeg"),
    ("video", "video.mp4", "video/mp4"),
    ("video_note", "video.mp4", "video/mp4"),
)


def attachments(message: Message | ExternalReplyInfo) -> tuple[Attachment, ...]:
    if message.photo:
        sizes = sorted(message.photo, key=_side)
        photo = next((size for size in reversed(sizes) if _side(size) <= _LONGEST_SIDE), sizes[0])
        return (Attachment("photo.jpg", "image/jpeg", photo.file_size, photo.file_id),)
    if sticker := message.sticker:
        name, media_type = "sticker.webp", "image/webp"
        if sticker.is_video:
            name, media_type = "sticker.webm", "video/webm"
        elif sticker.is_animated:
            name, media_type = "sticker.tgs", "application/x-tgsticker"
        return (Attachment(name, media_type, sticker.file_size, sticker.file_id),)
    for kind, usual_name, usual_type in _FILES:
        if file := getattr(message, kind):
            name = getattr(file, "file_name", None) or ""
            media_type = getattr(file, "mime_type", None) or mimetypes.guess_type(name)[0] or usual_type
            return (Attachment(name or usual_name, media_type, file.file_size, file.file_id),)
    return ()


def described(message: Message | ExternalReplyInfo, say: Words) -> str:
    if message.sticker:
        return message.sticker.emoji or ""
    if dice := message.dice:
        return f"{dice.emoji} {dice.value}"
    if poll := message.poll:
        return say("described.poll", question=poll.question, options="; ".join(o.text for o in poll.options))
    if contact := message.contact:
        name = " ".join(filter(None, [contact.first_name, contact.last_name]))
        return say("described.contact", details=f"{name}, {contact.phone_number}")
    venue = message.venue
    if point := venue.location if venue else message.location:
        place = f"{venue.title}, {venue.address}, " if venue else ""
        return say("described.location", details=f"{place}{point.latitude}, {point.longitude}")
    return ""


def _side(size: PhotoSize) -> int:
    return max(size.width, size.height)
