"""get_weather, from Open-Meteo (CC BY 4.0; free for non-commercial use)."""

import re
from typing import Any

import httpx

from ..errors import ToolError
from ..network import client_for
from ..schemas import Json
from .tool import Tool

GEOCODING_URL = "https://geocoding-api.open-meteo.com/v1/search"
FORECAST_URL = "https://api.open-meteo.com/v1/forecast"
TIMEOUT_SECONDS = 20

_SKIES = {
    "clear": (0,),
    "mainly clear": (1,),
    "partly cloudy": (2,),
    "overcast": (3,),
    "fog": (45, 48),
    "drizzle": (51, 53, 55),
    "freezing rain": (56, 57, 66, 67),
    "light rain": (61,),
    "rain": (63,),
    "heavy rain": (65,),
    "snow": (71, 73, 75, 77),
    "rain showers": (80, 81, 82),
    "snow showers": (85, 86),
    "thunderstorm": (95,),
    "thunderstorm with hail": (96, 99),
}
_DAILY = ("weather_code", "temperature_2m_min", "temperature_2m_max", "precipitation_probability_max")
_PARAMETERS = {
    "properties": {
        "city": {"type": "string", "description": "The city's name."},
        "days": {"type": "integer", "description": "Days to forecast.", "minimum": 1, "maximum": 16},
        "unit": {"type": "string", "enum": ["celsius", "fahrenheit"]},
    },
    "required": ["city"],
}


def weather_tool(geocoding_url: str = GEOCODING_URL, forecast_url: str = FORECAST_URL) -> Tool:
    async def run(arguments: dict[str, Any]) -> str:
        place = await _find(geocoding_url, arguments["city"])
        unit = arguments.get("unit", "celsius")
        forecast = await _get(
            forecast_url,
            latitude=place["latitude"],
            longitude=place["longitude"],
            timezone="auto",
            forecast_days=arguments.get("days", 1),
            temperature_unit=unit,
            current="temperature_2m,relative_humidity_2m,weather_code,wind_speed_10m",
            daily=",".join(_DAILY),
        )
        return _describe(place, forecast, f"°{unit[0].upper()}")

    return Tool("get_weather", "Get the current weather and forecast for a city.", _PARAMETERS, run)


async def _find(url: str, city: str) -> Json:
    """The service matches names only, so the region of "Paris, Texas" picks among its results."""
    name, *regions = (part.strip() for part in re.split("[,，]", city))
    language = "zh" if re.search("[\u4e00-\u9fff]", name) else "en"
    places: list[Json] = (await _get(url, name=name, count=20, language=language)).get("results", [])
    if not places:
        raise ToolError(f"No place called {city} was found. Try its English name, or a larger city.")
    wanted = {region.casefold() for region in regions}
    fields = ("admin1", "country", "country_code")
    return max(places, key=lambda place: sum(place.get(f, "").casefold() in wanted for f in fields))


async def _get(url: str, **query: Any) -> Json:
    try:
        response = await (await client_for(url)).get(url, params=query, timeout=TIMEOUT_SECONDS)
        body: Json = response.json()
    except (httpx.HTTPError, ValueError) as error:
        raise ToolError(f"The weather service did not answer ({type(error).__name__}).") from None
    if response.is_error:
        raise ToolError(f"The weather service refused: {body.get('reason', response.status_code)}")
    return body


def _sky(code: int) -> str:
    return next((words for words, codes in _SKIES.items() if code in codes), "unknown conditions")


def _describe(place: Json, forecast: Json, degrees: str) -> str:
    where = ", ".join(dict.fromkeys(place[f] for f in ("name", "admin1", "country") if f in place))
    now, daily = forecast["current"], forecast["daily"]
    lines = [
        f"{where}: now {now['temperature_2m']} {degrees}, {_sky(now['weather_code'])}, "
        f"humidity {now['relative_humidity_2m']}%, wind {now['wind_speed_10m']} km/h."
    ]
    for day, code, low, high, chance in zip(daily["time"], *map(daily.get, _DAILY), strict=True):
        wet = "" if chance is None else f", {chance}% chance of precipitation"
        lines.append(f"{day}: {_sky(code)}, {low} to {high} {degrees}{wet}.")
    return "\n".join([*lines, "Source: Open-Meteo.com"])
