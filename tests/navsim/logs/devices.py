"""One drive in the south-west of the globe, across midnight, as devices and programs write it."""

import struct
from datetime import UTC, datetime, timedelta
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyproj

START = datetime(2025, 2, 28, 23, 59, 0, tzinfo=UTC)


class Fix(NamedTuple):
    at: datetime
    lon: float
    lat: float
    height_m: float
    mps: float


def drive(seconds=150, start=START, origin=(-71.1, -28.5), top_mps=15.0):
    """North-east, up an even 2%."""
    time_s = np.arange(seconds + 1.0)
    knots_s = np.array([0, 0.15, 0.45, 0.55, 0.65, 0.85, 1]) * seconds
    mps = top_mps * np.interp(time_s, knots_s, [0, 1, 1, 0.4, 0.8, 0.8, 0])
    along_m = np.r_[0, np.cumsum(mps[1:] + mps[:-1]) / 2]
    ones = np.ones(len(time_s))
    lon, lat, _ = pyproj.Geod(ellps="WGS84").fwd(*np.outer([*origin, 40], ones), along_m)
    times = [start + timedelta(seconds=t) for t in time_s]
    return list(map(Fix, times, *(a.tolist() for a in (lon, lat, 400 + 0.02 * along_m, mps))))


def iso(fix):
    return f"{fix.at:%Y-%m-%dT%H:%M:%S}Z"


def table(header, row):
    return lambda fixes: "\n".join([header, *map(row, fixes)]) + "\n"


def minutes(degrees, digits):
    """NMEA's ddmm.mmmmm."""
    return f"{int(abs(degrees)):0{digits}d}{abs(degrees) % 1 * 60:08.5f}"


def dms(degrees, letter):
    whole, seconds = divmod(round(abs(degrees) * 3600, 3), 60)
    return f"{whole // 60:.0f}°{whole % 60:02.0f}'{seconds:06.3f}\"{letter}"


def gpx(*tracks):
    """Each track is a list of segments."""

    def point(f):
        return (
            f'<trkpt lat="{f.lat:.7f}" lon="{f.lon:.7f}"><ele>{f.height_m:.2f}</ele>'
            f"<time>{iso(f)}</time><extensions><g:TrackPointExtension><g:hr>90</g:hr>"
            f"<g:speed>{f.mps:.3f}</g:speed></g:TrackPointExtension></extensions></trkpt>\n"
        )

    def track(segments):
        return "".join(f"<trkseg>\n{''.join(map(point, part))}</trkseg>" for part in segments)

    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<gpx version="1.1" creator="a watch" '
        'xmlns="http://www.topografix.com/GPX/1/1" '
        'xmlns:g="http://www.garmin.com/xmlschemas/TrackPointExtension/v2">\n'
        + "".join(f"<trk>{track(segments)}</trk>\n" for segments in tracks)
        + "</gpx>\n"
    )


def tcx(fixes):
    def point(f):
        return (
            f"<Trackpoint><Time>{iso(f)}</Time><Position><LatitudeDegrees>{f.lat:.7f}"
            f"</LatitudeDegrees><LongitudeDegrees>{f.lon:.7f}</LongitudeDegrees></Position>"
            f"<AltitudeMeters>{f.height_m:.2f}</AltitudeMeters><HeartRateBpm><Value>90</Value>"
            f"</HeartRateBpm><Extensions><x:TPX><x:Speed>{f.mps:.3f}</x:Speed></x:TPX></Extensions>"
            "</Trackpoint>\n"
        )

    laps = "".join(
        f'<Lap StartTime="{iso(lap[0])}"><TotalTimeSeconds>{len(lap)}</TotalTimeSeconds>'
        "<Calories>0</Calories><Intensity>Active</Intensity><TriggerMethod>Manual</TriggerMethod>"
        f"<Track>\n{''.join(map(point, lap))}</Track></Lap>\n"
        for lap in (fixes[: len(fixes) // 2], fixes[len(fixes) // 2 :])
    )
    # Strava's exports begin with spaces.
    return (
        '   <?xml version="1.0" encoding="UTF-8"?>\n<TrainingCenterDatabase '
        'xmlns="http://www.garmin.com/xmlschemas/TrainingCenterDatabase/v2" '
        'xmlns:x="http://www.garmin.com/xmlschemas/ActivityExtension/v2"><Activities>'
        f'<Activity Sport="Other"><Id>{iso(fixes[0])}</Id>\n{laps}</Activity></Activities>'
        "</TrainingCenterDatabase>\n"
    )


def kml(body):
    return (
        '<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2">'
        f"<Document><name>Drive</name>\n{body}</Document></kml>\n"
    )


def kml_line(fixes):
    points = "\n".join(f"{f.lon:.7f},{f.lat:.7f},{f.height_m:.2f}" for f in fixes)
    return f"<Placemark><LineString><coordinates>{points}</coordinates></LineString></Placemark>\n"


def kml_track(fixes):
    times = "".join(f"<when>{iso(f)}</when>\n" for f in fixes)
    at = "".join(f"<gx:coord>{f.lon:.7f} {f.lat:.7f} {f.height_m:.2f}</gx:coord>\n" for f in fixes)
    return kml(f"<Placemark><gx:Track>{times}{at}</gx:Track></Placemark>")


def kml_points(fixes):
    marks = "".join(
        f"<Placemark><TimeStamp><when>{iso(f)}</when></TimeStamp><Point><coordinates>"
        f"{f.lon:.7f},{f.lat:.7f},{f.height_m:.2f}</coordinates></Point></Placemark>\n"
        for f in fixes
    )
    return kml(f"<Folder>{marks}</Folder>{kml_line(fixes)}")


def sentence(body):
    return f"${body}*{reduce(int.__xor__, body.encode()):02X}\r\n"


def nmea(fixes, kinds=("GGA", "GSA", "RMC"), talker="GP"):
    def epoch(f):
        clock, place = f"{f.at:%H%M%S}.00", f"{minutes(f.lat, 2)},S,{minutes(f.lon, 3)},W"
        knots = f.mps * 3600 / 1852
        fields = {
            "GGA": f"{clock},{place},1,09,0.9,{f.height_m:.2f},M,28.1,M,,",
            "GSA": "A,3,04,05,,09,12,,,24,,,,,2.5,1.3,2.1",
            "RMC": f"{clock},A,{place},{knots:.3f},40.0,{f.at:%d%m%y},,,A",
            "VTG": f"40.0,T,,M,{knots:.3f},N,{f.mps * 3.6:.3f},K,A",
        }
        return "".join(sentence(f"{talker}{kind},{fields[kind]}") for kind in kinds)

    return "".join(map(epoch, fixes))


def fit(fixes):
    """Record messages (number 20) of the FIT protocol, version 2."""

    def with_crc(data):
        crc = 0
        for byte in data:
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ 0xA001 * (crc & 1)
        return data + struct.pack("<H", crc)

    fields = [(253, 4, 0x86), (0, 4, 0x85), (1, 4, 0x85), (2, 2, 0x84), (6, 2, 0x84), (3, 1, 2)]
    body = struct.pack("<BBBHB", 0x40, 0, 0, 20, len(fields)) + bytes(np.ravel(fields).tolist())
    for f in fixes:
        seconds = (f.at - datetime(1989, 12, 31, tzinfo=UTC)).total_seconds()
        values = seconds, f.lat * 2**31 / 180, f.lon * 2**31 / 180, 5 * (f.height_m + 500)
        body += struct.pack("<BIiiHHB", 0, *map(round, values), round(1000 * f.mps), 90)
    return with_crc(with_crc(struct.pack("<BBHI4s", 14, 0x20, 2100, len(body), b".FIT")) + body)


plain = table(
    "time,lat,lon,elevation,speed_mps",
    lambda f: f"{iso(f)},{f.lat:.7f},{f.lon:.7f},{f.height_m:.2f},{f.mps:.4f}",
)
qstarz = table(
    "INDEX,RCR,UTC DATE,UTC TIME,VALID,LATITUDE,N/S,LONGITUDE,E/W,HEIGHT,SPEED,NSAT (USED/VIEW),",
    lambda f: (
        f"1,T,{f.at:%Y/%m/%d,%H:%M:%S},SPS,{-f.lat:.6f},S,{-f.lon:.6f},W,{f.height_m:.3f} M,"
        f"{f.mps * 3.6:.3f} km/h,8(10),"
    ),
)
columbus = table(
    "INDEX,TAG,DATE,TIME,LATITUDE N/S,LONGITUDE E/W,HEIGHT,SPEED,HEADING,VOX",
    lambda f: (
        f"1\0\0\0,T,{f.at:%y%m%d,%H%M%S},{-f.lat:09.6f}S,{-f.lon:010.6f}W,{f.height_m:.0f}\0\0,"
        f"{f.mps * 3.6:.0f}\0,40\0,\0\0\0\0"
    ),
)
TABLES = {
    "qstarz": qstarz,
    "torque": table(
        "GPS Time, Device Time, Longitude, Latitude,GPS Speed (Meters/second), Altitude, Bearing",
        lambda f: (
            f"{f.at:%a %b %d %H:%M:%S GMT-03:00 %Y},{f.at:%d-%b-%Y %H:%M:%S}.512,{f.lon},{f.lat},"
            f"{f.mps},{f.height_m},-"
        ),
    ),
    "java dates": table(
        "GPS Time,Longitude,Latitude,Speed (mph),Altitude (ft)",
        lambda f: (
            f"{f.at:%a %b %d %H:%M:%S MST %Y},{f.lon},{f.lat},{f.mps / 0.44704},"
            f"{f.height_m / 0.3048}"
        ),
    ),
    "fit as a table": table(
        "timestamp,position_lat,position_long,altitude,enhanced_altitude,enhanced_speed (m/s)",
        lambda f: (
            f"{f.at},{f.lat * 2**31 / 180:.0f},{f.lon * 2**31 / 180:.0f},,{f.height_m},{f.mps}"
        ),
    ),
    "nmea as a table": table(
        "UTC,Date,Lat,NS,Lon,EW,Alt,SOG (kn)",
        lambda f: (
            f"{f.at:%H%M%S}.00,{f.at:%d%m%y},{minutes(f.lat, 2)},S,{minutes(f.lon, 3)},W,"
            f"{f.height_m},{f.mps * 3600 / 1852}"
        ),
    ),
    "a clock without its zeros": table(
        "time,lat,lon,GPS Altitude (MSL),kph",
        lambda f: f"{int(f'{f.at:%H%M%S}')},{f.lat},{f.lon},{f.height_m},{f.mps * 3.6}",
    ),
    "minutes and a row of units": table(
        "Datum;Date;Time;Latitude;Longitude;Height;Speed\n;;hh:mm:ss;deg;deg;ft;km/h",
        lambda f: (
            f";{f.at:%d.%m.%Y;%H:%M:%S};{dms(f.lat, 'S')};{dms(f.lon, 'W')};"
            + f"{f.height_m / 0.3048:.1f};{f.mps * 3.6:.2f}".replace(".", ",")
        ),
    ),
    "a portal": lambda fixes: table(
        "Vehicle ID,Date Time,Ignition,Latitude,Longitude,Elevation Raw[m],Vehicle Speed[km/h]",
        lambda f: f"V 7,{f.at:%m/%d/%Y %I:%M:%S %p},On,{f.lat},{f.lon},{f.height_m},{f.mps * 3.6}",
    )(fixes[::-1]),
    "a phone": table(
        "time,latitudeE7,longitudeE7,altitude,speed_mps",
        lambda f: (
            f"{f.at.timestamp() * 1e9:.0f},{f.lat * 1e7:.0f},{f.lon * 1e7:.0f},{f.height_m},{f.mps}"
        ),
    ),
    "compact dates": table(
        "timestamp,lat,lng,alt,mps",
        lambda f: f"{f.at:%Y%m%d%H%M%S},{f.lat},{f.lon},{f.height_m},{f.mps}",
    ),
}
