// Supplies `Intl` and the `toLocale…` methods, whose arguments QuickJS ignores. It has American English and UTC.
// Whatever else is asked for is refused by name, here or by `lacking` before the plan runs.
(function (unavailable) {
  "use strict";
  const Big = BigInt, { defineProperty } = Object; // The prelude removes these from the plan's reach.
  const holding = (name, value) => defineProperty({}, name, { value });
  const WIDTHS = ["long", "short", "narrow"], DIGITS = ["numeric", "2-digit"], EITHER = [true, false];
  const COUNTS = Array.from({ length: 21 }, (_, count) => count);
  const CURRENCIES = {
    USD: "$", EUR: "€", GBP: "£", JPY: "¥", INR: "₹", KRW: "₩", CAD: "CA$", AUD: "A$", NZD: "NZ$", HKD: "HK$",
    CNY: "CN¥", BRL: "R$", MXN: "MX$", CHF: "CHF\xa0", SEK: "SEK\xa0", NOK: "NOK\xa0", DKK: "DKK\xa0", SGD: "SGD\xa0",
  };
  const OPTIONS = {
    case: {},
    order: { numeric: EITHER, sensitivity: ["base", "accent", "variant"] },
    number: {
      style: ["decimal", "currency", "percent"], currency: Object.keys(CURRENCIES), currencyDisplay: ["symbol"],
      minimumFractionDigits: COUNTS, maximumFractionDigits: COUNTS, minimumIntegerDigits: COUNTS.slice(1),
      useGrouping: EITHER, signDisplay: ["auto", "always", "exceptZero", "never"], notation: ["standard", "compact"],
    },
    date: {
      weekday: WIDTHS, year: DIGITS, month: [...DIGITS, "long", "short"], day: DIGITS, hour: DIGITS, minute: DIGITS,
      second: DIGITS, hour12: EITHER, hourCycle: ["h12", "h23"], timeZone: ["UTC"], timeZoneName: ["short"],
      dateStyle: ["full", "long", "medium", "short"], timeStyle: ["long", "medium", "short"],
    },
  };

  const lacks = (kind, locale, options) => {
    const [tag = "en"] = locale === undefined ? [] : Array.isArray(locale) ? locale : [locale];
    if (!/^(en|en-us|default)$/i.test(tag)) return `the locale ${tag}`;
    for (const [name, value] of Object.entries(options ?? {})) {
      const known = Object.hasOwn(OPTIONS[kind], name) ? OPTIONS[kind][name] : [];
      if (value !== undefined && !known.includes(value)) return `the option ${name}: ${JSON.stringify(value)}`;
    }
    return "";
  };
  const checked = (kind, locale, options) => {
    const lacking = lacks(kind, locale, options);
    return lacking ? unavailable(`Formatting with ${lacking}`) : { ...options };
  };

  // Numbers. Rounding is done on the shortest decimal spelling, half away from zero, as ICU does it.
  const rounded = (magnitude, shift, places) => {
    const [mantissa, exponent] = magnitude.toExponential().split("e"), digits = mantissa.replace(".", "");
    const kept = Number(exponent) + shift + 1 + places;
    const units = kept < 0 ? 0n : Big(digits.padEnd(kept, "0").slice(0, kept) || 0) + Big(digits[kept] >= "5");
    const text = `${units}`.padStart(places + 1, "0");
    return [text.slice(0, text.length - places), text.slice(text.length - places)];
  };

  const numberFormat = (locale, given) => {
    const options = checked("number", locale, given), { style, currency, signDisplay } = options;
    if (style === "currency" && !currency) throw new TypeError("Currency code is required with currency style.");
    const isCompact = options.notation === "compact", cents = ["JPY", "KRW"].includes(currency) ? 0 : 2;
    const [usualLeast, usualMost] = style === "currency" ? [cents, cents] : [0, style === "percent" ? 0 : 3];
    const least = options.minimumFractionDigits ?? Math.min(usualLeast, options.maximumFractionDigits ?? 20);
    const most = options.maximumFractionDigits ?? Math.max(usualMost, least);
    if (least > most) throw new RangeError("maximumFractionDigits value is out of range.");
    const hasPlaces = (options.minimumFractionDigits ?? options.maximumFractionDigits) !== undefined;
    if (isCompact && (style === "percent" || (style === "currency" && hasPlaces && options.minimumFractionDigits === undefined))) {
      unavailable("Compact notation with these options");
    }

    const digitsOf = (magnitude, thousands) => {
      const shift = style === "percent" ? 2 : -3 * thousands;
      const exponent = magnitude ? Number(magnitude.toExponential().split("e")[1]) + shift : 0;
      const isShort = isCompact && !hasPlaces;
      const [whole, fraction] = rounded(magnitude, shift, isShort ? Math.max(0, 1 - exponent) : most);
      if (isCompact && whole.length > 3 && thousands < 4) return digitsOf(magnitude, thousands + 1);
      const padded = whole.padStart(options.minimumIntegerDigits ?? 1, "0");
      const isGrouped = options.useGrouping ?? (!isCompact || padded.length > 4);
      const decimals = fraction.replace(/0+$/, "").padEnd(isShort ? 0 : least, "0");
      const grouped = isGrouped ? padded.replace(/\B(?=(\d{3})+$)/g, ",") : padded;
      return `${grouped}${decimals && "."}${decimals}${["", "K", "M", "B", "T"][thousands]}`;
    };

    return (value) => {
      const number = Number(value);
      if (typeof value === "string" && /\d{16}/.test(value.replace(".", ""))) unavailable("Formatting so long a number");
      const digits = isNaN(number) ? "NaN" : isFinite(number) ? digitsOf(Math.abs(number), 0) : "∞";
      const isNegative = number < 0 || 1 / number < 0, isZero = !/[1-9∞]/.test(digits);
      const isUnsigned = signDisplay === "never" || (signDisplay === "exceptZero" && isZero);
      const sign = isUnsigned ? "" : isNegative ? "-" : (signDisplay ?? "auto") === "auto" ? "" : "+";
      const symbol = style !== "currency" ? "" : isFinite(number) ? CURRENCIES[currency] : CURRENCIES[currency].trim();
      return `${sign}${symbol}${digits}${style === "percent" ? "%" : ""}`;
    };
  };

  // Dates.
  const DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
  const MONTHS = "January February March April May June July August September October November December".split(" ");
  const DATE = { year: "numeric", month: "numeric", day: "numeric" };
  const TIME = { hour: "numeric", minute: "2-digit", second: "2-digit" };
  const DATE_STYLES = {
    full: { ...DATE, weekday: "long", month: "long" }, long: { ...DATE, month: "long" },
    medium: { ...DATE, month: "short" }, short: { ...DATE, year: "2-digit" },
  };
  const TIME_STYLES = { long: { ...TIME, timeZoneName: "short" }, medium: TIME, short: { ...TIME, second: undefined } };
  const two = (number) => `${number % 100}`.padStart(2, "0");
  const numeral = (number, width) => width && (width === "2-digit" ? two(number) : `${number}`);
  const word = (text, width) => width && text.slice(0, { long: 9, short: 3, narrow: 1 }[width]);
  const joined = (separator, ...parts) => parts.filter(Boolean).join(separator);

  const dayText = (date, { weekday, year, month, day }) => {
    const isSound = month ? day || !weekday : !day + !year + !weekday >= 2;
    if (!isSound) unavailable("This combination of a date's parts");
    const years = numeral(date.getUTCFullYear(), year), days = numeral(date.getUTCDate(), day);
    const text = WIDTHS.includes(month)
      ? joined(day ? ", " : " ", joined(" ", word(MONTHS[date.getUTCMonth()], month), days), years)
      : joined("/", numeral(date.getUTCMonth() + 1, month), days, years);
    return joined(", ", word(DAYS[date.getUTCDay()], weekday), text);
  };

  const timeText = (date, { hour, minute, second, hourCycle, hour12: askedHour12, timeZoneName, weekday }) => {
    if (!hour && !minute && !second && !timeZoneName) return "";
    const isBareHour = !minute && !(askedHour12 ?? hourCycle !== "h23") && (timeZoneName || weekday);
    if (!hour || (second && !minute) || isBareHour) unavailable("This combination of a time's parts");
    const hours = date.getUTCHours(), hour12 = askedHour12 ?? hourCycle !== "h23";
    // JavaScript engines differ on whether this is 00 or 24.
    if (askedHour12 === false && hours === 0) unavailable("Midnight with hour12: false, unlike hourCycle: h23,");
    const shown = hour12 ? numeral(hours % 12 || 12, hour) : two(hours);
    const clock = joined(":", shown, minute && two(date.getUTCMinutes()), second && two(date.getUTCSeconds()));
    return joined(" ", clock, hour12 && (hours < 12 ? "AM" : "PM"), timeZoneName && "UTC");
  };

  // `needs` says which parts must be asked for, and `usual` stands in if none of them is.
  const dateFormat = (locale, given, needs, usual) => {
    const asked = Object.fromEntries(Object.entries(checked("date", locale, given)).filter(([, it]) => it !== undefined));
    const { dateStyle, timeStyle } = asked, hasDay = ["weekday", ...Object.keys(DATE)].some((part) => asked[part]);
    const hasTime = Object.keys(TIME).some((part) => asked[part]);
    const isMixed = (dateStyle || timeStyle) && (hasDay || hasTime || asked.timeZoneName);
    if (isMixed || (needs === "date" && timeStyle) || (needs === "time" && dateStyle)) throw new TypeError("Invalid option");
    const isAsked = dateStyle || timeStyle || { date: hasDay, time: hasTime, any: hasDay || hasTime }[needs];
    const parts = { ...(isAsked ? {} : usual), ...DATE_STYLES[dateStyle], ...TIME_STYLES[timeStyle], ...asked };
    return (date) => {
      if (date.getUTCFullYear() < 1583) unavailable("Formatting a date before 1583");
      const day = dayText(date, parts), time = timeText(date, parts);
      const isLoneWeekday = parts.weekday && !parts.month && !parts.timeZoneName;
      return joined(parts.month === "long" ? " at " : isLoneWeekday ? " " : ", ", day, time);
    };
  };

  // Order: Unicode's root collation, for Latin letters with their accents, digits, and the rest of ASCII.
  const ORDER = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";
  const ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304\u0335";
  const STROKED = { ø: "o\u0338", Ø: "O\u0338", ł: "l\u0335", Ł: "L\u0335", đ: "d\u0335", Đ: "D\u0335" };
  const OTHER_SCRIPT = /[α-ωа-я\u05d0-\u05ea\u0621-\u063a\u3041-\u3096\u30a1-\u30fa\u4e00-\u9fff\uac00-\ud7a3]/;
  const refuseOrder = (...units) => unavailable(`Ordering ${units.map((unit) => JSON.stringify(unit)).join(" and ")}`);

  const compareLetters = (a = "", b = "", numeric) => {
    const x = a.toLowerCase(), y = b.toLowerCase();
    if (x === y) return 0;
    if (/\p{C}|\p{M}/u.test(`${x}${y}`.replace(/\s/g, ""))) refuseOrder(a, b);
    if (!x || !y) return x.length - y.length;
    if (numeric && /^\d/.test(x) && /^\d/.test(y)) return Number(Big(x) - Big(y));
    const rank = (unit) => (OTHER_SCRIPT.test(unit) ? ORDER.length : ORDER.indexOf(unit[0]));
    return rank(x) < 0 || rank(y) < 0 || rank(x) === rank(y) ? refuseOrder(a, b) : rank(x) - rank(y);
  };
  const compareAccents = (a, b) => {
    if (a === b) return 0;
    if (a.length > 1 || b.length > 1 || !ACCENTS.includes(a) || !ACCENTS.includes(b)) refuseOrder(a, b);
    return (a ? ACCENTS.indexOf(a) : -1) - (b ? ACCENTS.indexOf(b) : -1);
  };

  const collator = (locale, given) => {
    const { numeric, sensitivity = "variant" } = checked("order", locale, given);
    const pattern = numeric ? /(\d+|[^])(\p{M}*)/gu : /([^])(\p{M}*)/gu;
    const unitsOf = (text) => [...`${text}`.normalize("NFD").replace(/[øłđ]/gi, (it) => STROKED[it]).matchAll(pattern)];
    const isUpper = (unit) => unit[1] !== unit[1].toLowerCase();
    const levels = [
      (a, b) => compareLetters(a?.[1], b?.[1], numeric),
      (a, b) => compareAccents(a[2], b[2]),
      (a, b) => isUpper(a) - isUpper(b),
    ].slice(0, { base: 1, accent: 2, variant: 3 }[sensitivity]);
    return (one, other) => {
      const a = unitsOf(one), b = unitsOf(other);
      for (const level of levels) {
        for (let at = 0; at < Math.max(a.length, b.length); at++) {
          const difference = level(a[at], b[at]);
          if (difference) return Math.sign(difference);
        }
      }
      return 0;
    };
  };

  const install = () => {
    const supply = (type, name, method) => defineProperty(type.prototype, name, { value: method });
    const dateMethod = (needs, usual) => function (locale, options) {
      return isNaN(this.getTime()) ? "Invalid Date" : dateFormat(locale, options, needs, usual)(this);
    };
    supply(Date, "toLocaleDateString", dateMethod("date", DATE));
    supply(Date, "toLocaleTimeString", dateMethod("time", TIME));
    supply(Date, "toLocaleString", dateMethod("any", { ...DATE, ...TIME }));
    for (const name of ["toString", "toTimeString"]) {
      const bare = Function.prototype.call.bind(Date.prototype[name]);
      supply(Date, name, function () {
        return bare(this).replace(/GMT\+0000$/, "$& (Coordinated Universal Time)");
      });
    }
    supply(Number, "toLocaleString", function (locale, options) {
      return numberFormat(locale, options)(this);
    });
    supply(Array, "toLocaleString", function (locale, options) {
      return this.map((item) => item?.toLocaleString(locale, options)).join();
    });
    supply(String, "localeCompare", function (other, locale, options) {
      return collator(locale, options)(this, other);
    });
    for (const name of ["LowerCase", "UpperCase"]) {
      supply(String, `toLocale${name}`, function (locale) {
        checked("case", locale);
        return this[`to${name}`]();
      });
    }
    globalThis.Intl = {
      NumberFormat: function (locale, options) {
        return holding("format", numberFormat(locale, options));
      },
      Collator: function (locale, options) {
        return holding("compare", collator(locale, options));
      },
      DateTimeFormat: function (locale, options) {
        const format = dateFormat(locale, options, "any", DATE);
        return holding("format", (time = Date.now()) => {
          const date = new Date(Number(time));
          if (isNaN(date)) throw new RangeError("Invalid time value");
          return format(date);
        });
      },
    };
  };

  // Takes the kinds of formatting that a call may be, with its locale and options, as JSON.
  const lacking = (json) => {
    const [kinds, locale, options] = JSON.parse(json), found = kinds.map((kind) => lacks(kind, locale ?? undefined, options));
    const isOfKind = (kind) => Object.keys(options ?? {}).some((name) => Object.hasOwn(OPTIONS[kind], name));
    return found.includes("") ? "" : found[Math.max(kinds.findIndex(isOfKind), 0)];
  };

  return { install, lacking };
})
