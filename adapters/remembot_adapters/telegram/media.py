"""What a message holds besides words: files become attachments, and the rest a line of text."""

import mimetypes

from telegram import ExternalReplyInfo, Message, PhotoSize

from remembot.base.contract import Attachment
from remembot.base.wording import Words

# Vision models scale larger pictures down.
_LONGEST_SIDE = 1600
# With the name and type of a file that has none. An animation is a document too, so it comes first.
_FILES = (
    ("animation", "animation.mp4", "video/mp4"),
    ("document", "document", ""),
    ("voice", "voice.ogg", "audio/ogg"),
    ("audio", "audio.mp3", "audio/mpeg"),
    ("video", "video.mp4", "video/mp4"),
    ("video_note", "video-note.mp4", "audio/mp4"),  # a voice note with a face
)


def attachments(message: Message | ExternalReplyInfo, id: str) -> tuple[Attachment, ...]:
    if message.photo:
        sizes = sorted(message.photo, key=_side)
        photo = next((size for size in reversed(sizes) if _side(size) <= _LONGEST_SIDE), sizes[0])
        return (
            Attachment("photo.jpg", "image/jpeg", photo.file_size, photo.file_id, photo.file_unique_id, id),
        )
    if sticker := message.sticker:
        if not (still := sticker.thumbnail if sticker.is_video or sticker.is_animated else sticker):
            return ()
        size, reference, file_id = still.file_size, still.file_id, still.file_unique_id
        return (Attachment("sticker.webp", "image/webp", size, reference, file_id, id, sticker=True),)
    if message.animation and not getattr(message, "caption", None):
        return ()  # a reaction, as a sticker is
    for kind, usual_name, usual_type in _FILES:
        if file := getattr(message, kind):
            name = getattr(file, "file_name", None) or ""
            media_type = getattr(file, "mime_type", None) or mimetypes.guess_type(name)[0] or usual_type
            seconds = file.to_dict().get("duration", 0)  # the attribute warns that its type will change
            return (
                Attachment(
                    name or usual_name,
                    media_type,
                    file.file_size,
                    file.file_id,
                    file.file_unique_id,
                    id,
                    seconds,
                ),
            )
    return ()


def described(message: Message | ExternalReplyInfo, say: Words) -> str:
    if message.sticker:
        return say("described.sticker", name=message.sticker.emoji or "…")
    if message.animation:
        return say("described.gif")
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
