"""A scenario, catalog or distribution file, and the check of what was left unread in it."""

from navcore.errors import InputError
from navcore.io.output.files import PathLike
from navcore.io.usage import Usage
from navcore.io.xml_files import Element, place, read_xml
from openscenario.reading.documents.expressions import Value, as_value
from roadnet.opendrive.reading.attributes import strip_namespaces

DESCRIPTIVE = frozenset({"ParameterDeclarations", "Properties", "License", "UserData"})
_TIMELINE_ONLY = ("AppearanceAction", "VisibilityAction", "SetMonitorAction", "UserDefinedAction")
_REFUSES_UNREAD = {
    **dict.fromkeys(("Storyboard", "Maneuver", "Route", "Trajectory"), True),
    "ParameterValueDistribution": True,
    **dict.fromkeys(("Environment", "Controller", "OverrideControllerValueAction"), False),
    **dict.fromkeys(("Vehicle", "TrafficDefinition"), False),
    **dict.fromkeys((*DESCRIPTIVE, *_TIMELINE_ONLY), False),
}
"""Whether an unread element inside one of these is an error. Elsewhere it gets a warning."""

# What changes no result: metadata, appearance, and values that only a step or an inactive override
# may leave out.
_HARMLESS = " ".join(f"<{tag}>" for tag in _TIMELINE_ONLY) + (
    """
    {*}* <FileHeader> <License> <Properties> <UserData> <MonitorDeclarations> <ConstraintGroup>
    name parameterType variableType Private/entityRef TimeReference/<None>
    <SceneGraphFile> <UsedArea> model model3d role lighting animation activateLighting
    activateAnimation <Sun> <Fog> <Precipitation> <DomeImage> *[cC]loudState fractionalCloudCover
    wetness controllerType Trailer*/dz <VehicleRoleDistribution>
    *ActionDynamics/dynamicsDimension *ActionDynamics/value
    Throttle/value *Brake/value BrakePercent/value SteeringWheel/value
    """
)
_NEUTRAL: dict[str, Value] = {
    **dict.fromkeys(("p", "r", "height", "altitude"), 0.0),
    **dict.fromkeys(("selectTriggeringEntities", "lateral", "activateLateral"), False),
    "followingMode": "position",
    "routingAlgorithm": "undefined",
}
"""Attributes that change no result at these values, which files often write out."""


class Document:
    def __init__(self, path: PathLike) -> None:
        self.path, self.root = path, strip_namespaces(read_xml(path))
        if self.root.tag != "OpenSCENARIO":
            raise InputError(
                f"{place(self.root)}: is not an OpenSCENARIO XML file; name an .xosc file"
            )
        self.usage = Usage()
        self.read: set[Element] = set()
        self.in_use: dict[Element, Usage] = {}
        """The root or, of a catalog, the entries that the scenario refers to."""

    @property
    def is_distribution(self) -> bool:
        return self.root.find("ParameterValueDistribution") is not None

    def check_unread(self, harmless: str = "") -> None:
        """Call once all is read. Refuses what the storyboard cannot do without; names the rest."""
        for element, usage in self.in_use.items():
            self._count_unread(element, usage, is_strict=False)
        self.usage.warn_of_unused(self.path, f"{_HARMLESS} {harmless}")

    def _count_unread(self, element: Element, usage: Usage, is_strict: bool) -> None:
        if not usage.asked.issuperset(element.keys()):
            written = ((str(name), as_value(str(text))) for name, text in element.items())
            usage.track({name: value for name, value in written if value != _NEUTRAL.get(name)})
        is_strict = _REFUSES_UNREAD.get(element.tag, is_strict)
        for child in element:
            if child in self.read:
                self._count_unread(child, usage.parts[child.tag], is_strict)
            elif is_strict and child.tag not in DESCRIPTIVE and (len(child) or child.attrib):
                raise InputError(
                    f"{place(child)}: is not supported inside <{element.tag}>, and skipping it "
                    "could change the motion; correct or remove it"
                )
            elif child.get("active") != "false":  # an override that is switched off
                is_repeat = child.tag in usage.parts
                usage.track({f"{'a further ' * is_repeat}<{child.tag}>": None})
