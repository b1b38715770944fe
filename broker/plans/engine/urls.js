// Supplies `URL` and `URLSearchParams` as the WHATWG URL standard defines them.
// File URLs and host names outside ASCII are not available.
(function (unavailable) {
  "use strict";
  const { iterator } = Symbol, entriesOf = Object.entries;
  const PORTS = new Map([["http", "80"], ["https", "443"], ["ws", "80"], ["wss", "443"], ["ftp", "21"]]);
  const wellFormed = (value) => `${value}`.replace(/\p{Surrogate}/gu, "\ufffd");
  const invalid = () => {
    throw new TypeError("Invalid URL");
  };

  // Percent-encoding. Each set holds controls and all that is outside ASCII, and the characters given here.
  const encoder = (more) => {
    const wanted = new RegExp(`[^ -~]|[${more}]`, "gu");
    const hex = (character) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
    return (text) => text.replace(wanted, (found) => (found < "\x80" ? hex(found) : encodeURIComponent(found)));
  };
  const opaque = encoder(""), fragment = encoder(' "<>`'), query = encoder(' "#<>'), specialQuery = encoder(` "#<>'`);
  const segment = encoder(' "#<>?`{}'), userinfo = encoder(' "#<>?`{}/:;=@\\[\\\\\\]^|');
  const formField = encoder("!-)+,/:-@\\[-^`{-~");

  // A sequence that is not UTF-8 becomes one replacement character for its longest sound beginning.
  const TAIL = "%[89ab].";
  const SEQUENCE = new RegExp(
    `%(?:c[2-9a-f]|d.)(?:${TAIL})?|(?:%e0%[ab].|%ed%[89].|%e[1-9abcef]${TAIL})(?:${TAIL})?` +
      `|(?:%f0%[9ab].|%f4%8.|%f[1-3]${TAIL})(?:${TAIL}){0,2}|%..`,
    "gi",
  );
  const character = (sequence) => {
    try {
      return decodeURIComponent(sequence);
    } catch {
      return "\ufffd";
    }
  };
  const decoded = (text) => text.replace(/(?:%[0-9a-f]{2})+/gi, (run) => run.replace(SEQUENCE, character));

  const ipv4 = (labels) => {
    const numbers = labels.map((label) => {
      if (/^0x[0-9a-f]*$/.test(label)) return parseInt(`0${label.slice(2)}`, 16);
      return /^0[0-7]*$/.test(label) ? parseInt(label, 8) : /^[1-9]\d*$/.test(label) ? Number(label) : invalid();
    });
    const last = numbers.pop();
    if (numbers.length > 3 || numbers.some((n) => n > 255) || last >= 256 ** (4 - numbers.length)) invalid();
    const whole = numbers.reduce((sum, n, at) => sum + n * 256 ** (3 - at), last);
    return [3, 2, 1, 0].map((place) => Math.floor(whole / 256 ** place) % 256).join(".");
  };

  const ipv6 = (text) => {
    if (text.includes(".")) unavailable("An IPv6 address that ends in an IPv4 one");
    const halves = text.split("::").map((half) => (half ? half.split(":") : []));
    const missing = 8 - halves.flat().length;
    if (halves.length > 2 || (halves.length === 2 ? missing < 1 : missing !== 0)) invalid();
    const pieces = [...halves[0], ...new Array(missing).fill("0"), ...(halves[1] ?? [])];
    const short = pieces.map((piece) => (/^[0-9a-f]{1,4}$/i.test(piece) ? parseInt(piece, 16).toString(16) : invalid()));
    const padded = `:${short.join(":")}:`, zeros = (padded.match(/(?::0){2,}:/g) ?? []).sort((a, b) => b.length - a.length);
    return `[${(zeros.length ? padded.replace(zeros[0], "::") : padded).replace(/^:(?!:)|(?<!:):$/g, "")}]`;
  };

  const hostOf = (text, isSpecial) => {
    if (text.startsWith("[")) return text.endsWith("]") ? ipv6(text.slice(1, -1)) : invalid();
    if (!isSpecial) return /[\0\t\n\r #/:<>?@[\\\]^|]/.test(text) ? invalid() : opaque(text);
    const name = decoded(text);
    if (!name || /[\0- #%/:<>?@[\\\]^|\x7f\ufffd]/.test(name)) invalid();
    if (/[^\0-\x7f]/.test(name)) unavailable("A host name outside ASCII");
    const labels = name.toLowerCase().replace(/\.$/, "").split(".");
    return /^(\d+|0x[0-9a-f]*)$/.test(labels.at(-1)) ? ipv4(labels) : name.toLowerCase();
  };

  const portOf = (text, scheme) => {
    if (!/^\d*$/.test(text) || Number(text) > 65535) invalid();
    return !text || `${Number(text)}` === PORTS.get(scheme) ? "" : `${Number(text)}`;
  };

  // Adds segments to a path, and resolves `.` and `..` on the way.
  const walked = (start, text, isSpecial) => {
    const path = [...start], steps = text.split(isSpecial ? /[/\\]/ : "/");
    steps.forEach((step, at) => {
      const dots = step.replace(/%2e/gi, ".");
      if (dots === "..") path.pop();
      if (dots !== "." && dots !== "..") path.push(segment(step));
      else if (at === steps.length - 1) path.push("");
    });
    return path;
  };

  const withAuthority = (scheme, text) => {
    const isSpecial = PORTS.has(scheme);
    const [, authority, rest] = (isSpecial ? /^[/\\]*([^/\\]*)(.*)$/s : /^\/\/([^/]*)(.*)$/s).exec(text);
    const [, user, address] = /^(?:(.*)@)?(.*)$/s.exec(authority);
    const [, username, password = ""] = /^([^:]*)(?::(.*))?$/s.exec(user ?? "");
    const [, host, port] = /^(\[[^\]]*\]?|[^:]*)(?::(.*))?$/s.exec(address) ?? invalid();
    if (!host && (user !== undefined || port !== undefined)) invalid();
    return {
      username: userinfo(username),
      password: userinfo(password),
      host: hostOf(host, isSpecial),
      port: portOf(port ?? "", scheme),
      path: rest || isSpecial ? walked([], rest.slice(1), isSpecial) : [],
    };
  };

  // A URL's `path` is a list of segments, or text if it is opaque, as in `mailto:`. Null marks a part that is absent.
  const parsed = (input, base) => {
    const text = input.replace(/^[\0- ]+|[\0- ]+$|[\t\n\r]/g, "");
    const [, named, rest, search, hash] = /^(?:([a-z][a-z\d+.-]*):)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is.exec(text);
    const scheme = named?.toLowerCase() ?? base?.scheme ?? invalid(), isSpecial = PORTS.has(scheme);
    if (scheme === "file") unavailable("A file URL");
    const url = { scheme, username: "", password: "", host: null, port: "", path: [] };
    const ending = {
      query: search === undefined ? null : (isSpecial ? specialQuery : query)(search),
      fragment: hash === undefined ? null : fragment(hash),
    };
    const isRelative = !named || (isSpecial && base?.scheme === scheme);
    if (isRelative && typeof base.path === "string" && (rest || search !== undefined || hash === undefined)) invalid();
    if ((isSpecial ? /^[/\\]{2}/ : /^\/\//).test(rest) || (isSpecial && !isRelative)) {
      return { ...url, ...withAuthority(scheme, rest), ...ending };
    }
    const isRooted = (isSpecial ? /^[/\\]/ : /^\//).test(rest);
    if (!isRelative) return { ...url, path: isRooted ? walked([], rest.slice(1), false) : opaque(rest), ...ending };
    if (!rest) return { ...base, ...ending, query: ending.query ?? base.query };
    const path = isRooted ? walked([], rest.slice(1), isSpecial) : walked(base.path.slice(0, -1), rest, isSpecial);
    return { ...base, path, ...ending };
  };

  const pairsIn = (text) =>
    text.split("&").filter(Boolean).map((field) => {
      const [, name, value] = /^([^=]*)=?(.*)$/s.exec(field.replaceAll("+", " "));
      return [decoded(name), decoded(value)];
    });

  const requireBoth = (given) => {
    if (given.length < 2) throw new TypeError('The "name" and "value" arguments must be specified');
  };

  let connect;

  class URLSearchParams {
    #pairs = [];
    #changed = () => {};

    static {
      connect = (parameters, text, changed) => {
        parameters.#pairs = pairsIn(text);
        parameters.#changed = changed;
      };
    }

    constructor(given = "") {
      if (Object(given) !== given) this.#pairs = pairsIn(wellFormed(given).replace(/^\?/, ""));
      else {
        for (const pair of given[iterator] ? given : entriesOf(given)) {
          const parts = Object(pair) === pair ? [...pair] : [];
          if (parts.length !== 2) throw new TypeError("Each query pair must be an iterable [name, value] tuple");
          this.#pairs.push(parts.map(wellFormed));
        }
      }
    }

    #keep(pairs) {
      this.#pairs = pairs;
      this.#changed(this.toString());
    }

    #matcher(name, value) {
      const wanted = [wellFormed(name), value === undefined ? undefined : wellFormed(value)];
      return (pair) => pair[0] === wanted[0] && (value === undefined || pair[1] === wanted[1]);
    }

    get size() {
      return this.#pairs.length;
    }
    get(name) {
      return this.getAll(name)[0] ?? null;
    }
    getAll(name) {
      return this.#pairs.filter(this.#matcher(name)).map((pair) => pair[1]);
    }
    has(name, value) {
      return this.#pairs.some(this.#matcher(name, value));
    }
    append(name, value) {
      requireBoth(arguments);
      this.#keep([...this.#pairs, [wellFormed(name), wellFormed(value)]]);
    }
    delete(name, value) {
      const matches = this.#matcher(name, value);
      this.#keep(this.#pairs.filter((pair) => !matches(pair)));
    }
    set(name, value) {
      requireBoth(arguments);
      const matches = this.#matcher(name), first = this.#pairs.findIndex(matches);
      const others = this.#pairs.filter((pair) => !matches(pair));
      this.#keep(others.toSpliced(first < 0 ? others.length : first, 0, [wellFormed(name), wellFormed(value)]));
    }
    sort() {
      this.#keep(this.#pairs.toSorted(([a], [b]) => (a > b) - (a < b)));
    }
    keys() {
      return this.#pairs.map((pair) => pair[0]);
    }
    values() {
      return this.#pairs.map((pair) => pair[1]);
    }
    entries() {
      return [...this];
    }
    forEach(visit) {
      for (const [name, value] of this) visit(value, name, this);
    }
    *[iterator]() {
      for (let at = 0; at < this.#pairs.length; at++) yield [...this.#pairs[at]];
    }
    toString() {
      return this.#pairs.map((pair) => pair.map(formField).join("=")).join("&").replaceAll(" ", "+");
    }
  }

  class URL {
    #url;
    #parameters = new URLSearchParams();

    static canParse(input, base) {
      try {
        return Boolean(new URL(input, base));
      } catch {
        return false;
      }
    }

    constructor(input, base) {
      this.#url = parsed(wellFormed(input), base === undefined ? null : parsed(wellFormed(base), null));
      this.#connect();
    }

    #connect() {
      connect(this.#parameters, this.#url.query ?? "", (text) => (this.#url.query = text || null));
    }

    // A setter ignores a value that is not valid.
    #set(value, fieldsFor) {
      const text = wellFormed(value).replace(/[\t\n\r]/g, "");
      if (!PORTS.has(this.#url.scheme)) unavailable(`Changing a ${this.protocol} URL`);
      try {
        this.#url = { ...this.#url, ...fieldsFor(text) };
      } catch (error) {
        if (!(error instanceof TypeError)) throw error;
      }
    }

    get href() {
      const { host, path, query, fragment, username, password } = this.#url;
      const user = username || password ? `${username}${password && ":"}${password}@` : "";
      const guard = typeof path !== "string" && path.length > 1 && !path[0] ? "/." : "";
      const ending = `${query === null ? "" : `?${query}`}${fragment === null ? "" : `#${fragment}`}`;
      return `${this.protocol}${host === null ? guard : `//${user}${this.host}`}${this.pathname}${ending}`;
    }
    set href(value) {
      this.#url = parsed(wellFormed(value), null);
      this.#connect();
    }
    get origin() {
      if (this.#url.scheme === "blob") unavailable("The origin of a blob URL");
      return PORTS.has(this.#url.scheme) ? `${this.protocol}//${this.host}` : "null";
    }
    get protocol() {
      return `${this.#url.scheme}:`;
    }
    set protocol(value) {
      this.#set(value, (text) => {
        const scheme = text.split(":")[0].toLowerCase();
        if (scheme === "file") unavailable("A file URL");
        return PORTS.has(scheme) && { scheme, port: portOf(this.port, scheme) };
      });
    }
    get username() {
      return this.#url.username;
    }
    set username(value) {
      this.#set(value, () => ({ username: userinfo(wellFormed(value)) }));
    }
    get password() {
      return this.#url.password;
    }
    set password(value) {
      this.#set(value, () => ({ password: userinfo(wellFormed(value)) }));
    }
    get host() {
      return `${this.hostname}${this.port && ":"}${this.port}`;
    }
    set host(value) {
      this.#set(value, (text) => {
        const [, host, port] = /^((?:\[[^\]]*\]|[^:/\\?#])*)(?::(\d*))?/.exec(text);
        const isPort = port && Number(port) <= 65535;
        return { host: hostOf(host, true), port: isPort ? portOf(port, this.#url.scheme) : this.port };
      });
    }
    get hostname() {
      return this.#url.host ?? "";
    }
    set hostname(value) {
      this.#set(value, (text) => ({ host: hostOf(/^[^/\\?#]*/.exec(text)[0], true) }));
    }
    get port() {
      return this.#url.port;
    }
    set port(value) {
      this.#set(value, (text) => ({ port: portOf(/^\d+|^$/.exec(text)[0], this.#url.scheme) }));
    }
    get pathname() {
      const { path } = this.#url;
      return typeof path === "string" ? path : path.map((step) => `/${step}`).join("");
    }
    set pathname(value) {
      this.#set(value, (text) => ({ path: walked([], text.replace(/^[/\\]/, ""), true) }));
    }
    get search() {
      return this.#url.query ? `?${this.#url.query}` : "";
    }
    set search(value) {
      this.#set(value, (text) => ({ query: value !== "" ? specialQuery(text.replace(/^\?/, "")) : null }));
      this.#connect();
    }
    get searchParams() {
      return this.#parameters;
    }
    get hash() {
      return this.#url.fragment ? `#${this.#url.fragment}` : "";
    }
    set hash(value) {
      this.#set(value, (text) => ({ fragment: value !== "" ? fragment(text.replace(/^#/, "")) : null }));
    }
    toString() {
      return this.href;
    }
    toJSON() {
      return this.href;
    }
  }

  return { install: () => Object.assign(globalThis, { URL, URLSearchParams }) };
})
