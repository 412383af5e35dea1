"""A five-day forecast for Madison, from Monday, June 7."""

from tests.support.servers import build_forecast_response


def build_week_forecast():
    """Monday: frost and fog until 6, then clear. Tuesday: rain from 2 to 5 pm. Wednesday: storms and wind.
    Thursday: ice and snow. Friday: hot.
    """
    days = [f"2027-06-{day:02}" for day in range(7, 12)]
    hours = [(day, hour) for day in range(5) for hour in range(24)]
    temperatures = [(-1 if hour < 6 else 12 if hour < 12 else 20, 15, 18, -3, 30)[day] for day, hour in hours]
    codes = [(45 * (hour < 6), 63 if 14 <= hour < 17 else 3, 95, 73, 0)[day] for day, hour in hours]
    rain_flags = [(0, 15 <= hour < 18, 1, 1, 0)[day] for day, hour in hours]
    hourly = {
        "time": [f"{days[day]}T{hour:02}:00" for day, hour in hours],
        "temperature_2m": temperatures,
        "weather_code": codes,
        "precipitation_probability": [80 * flag for flag in rain_flags],
        "precipitation": [2.54 * flag for flag in rain_flags],
        "wind_speed_10m": [48.3 if day == 2 else 8 for day, _ in hours],
    }
    daily = {"time": days, "sunrise": [f"{day}T05:18" for day in days], "sunset": [f"{day}T20:35" for day in days]}
    return build_forecast_response() | {"hourly": hourly, "daily": daily}
