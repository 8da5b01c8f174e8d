"""Names what the reader has left unread in an OpenDRIVE file, unless it changes no result."""

from navcore.io.output.files import PathLike
from navcore.io.usage import Usage
from navcore.io.xml_files import Element

# Metadata, appearance, and what is not part of the carriageway. The centre lane has no width.
_HARMLESS = """
    header/[!<]* <license> <userData> <dataQuality> name
    <center> <roadMark> <visibility> <objectReference> <station> <railroad> <junctionGroup>
    material/surface material/roughness type/country
    tunnel/id tunnel/type tunnel/lighting tunnel/daylight bridge/id bridge/type
    signal*/t signal/zOffset signal/hOffset signal/pitch signal/roll signal/length signal/width
    signal/height signal/text signal/country* signal/<position*>
    connection/id junction/type controller/type controller/sequence control/type
"""
_LANE = "road/lanes/laneSection/*/lane"
_HARMLESS_UNLESS = {
    "lane/level": f"{_LANE}[@level = 'true']",
    "<surface>": "*/surface/*",
    "<object>": "road/objects/object[@type = 'obstacle']",
    "offset/z": "header/offset[@z != 0]",
    # 274 is the speed limit sign of the German catalogue, which the standard's examples use.
    "signal/value signal/unit signal/subtype": "road/signals/signal[@value > 0 or @type = 274]",
}
"""What exporters write out with values that change nothing, and the XPath of any other use."""


def warn_of_unused(path: PathLike, root: Element, usage: Usage) -> None:
    neutral = [
        names for names, xpath in _HARMLESS_UNLESS.items() if not root.xpath(f"boolean({xpath})")
    ]
    usage.warn_of_unused(path, " ".join([_HARMLESS, *neutral]))
