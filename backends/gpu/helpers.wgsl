// What WGSL lacks: IEEE's special values, f16 and i64. A kernel's module gets just the functions that it calls.
// A blank line separates one from the next.

// A compiler that sees an infinity may fold it wrongly. It cannot see that the first buffer is never empty.
fn float_of(bits: u32) -> f32 { return bitcast<f32>(bits * min(arrayLength(&v0), 1u)); }

fn is_nan(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u; }

fn copysign(x: f32, y: f32) -> f32 {
  return bitcast<f32>((bitcast<u32>(x) & 0x7fffffffu) | (bitcast<u32>(y) & 0x80000000u));
}

fn maximumf(a: f32, b: f32) -> f32 { return select(select(max(a, b), b, is_nan(b)), a, is_nan(a)); }

fn minimumf(a: f32, b: f32) -> f32 { return select(select(min(a, b), b, is_nan(b)), a, is_nan(a)); }

fn maxnumf(a: f32, b: f32) -> f32 { return select(select(max(a, b), a, is_nan(b)), b, is_nan(a)); }

fn minnumf(a: f32, b: f32) -> f32 { return select(select(min(a, b), a, is_nan(b)), b, is_nan(a)); }

fn exponential(x: f32) -> f32 {
  let y = select(select(exp(x), 0.0, x < -87.3), float_of(0x7f800000u), x > 88.72283);
  return select(y, x, is_nan(x));
}

// pack2x16float need not round to the nearest, nor give an infinity, so the bits are worked out.
fn to_half(x: f32) -> u32 {
  let bits = bitcast<u32>(x);
  let size = bits & 0x7fffffffu;
  let normal = min((size - 0x38000000u + 0xfffu + ((size >> 13u) & 1u)) >> 13u, 0x7c00u);
  let code = select(normal, u32(round(abs(x) * 16777216.0)), size < 0x38800000u);
  return select(code, 0x7e00u, size > 0x7f800000u) | ((bits >> 16u) & 0x8000u);
}

fn from_half(code: u32) -> f32 {
  let size = code & 0x7fffu;
  let normal = (size << 13u) + select(0x38000000u, 0x70000000u, size >= 0x7c00u);
  let bits = select(normal, bitcast<u32>(f32(size) / 16777216.0), size < 0x400u);
  return bitcast<f32>(bits | ((code & 0x8000u) << 16u));
}

// Out of range, this and fptosi64 give the lowest integer, as the CPU does.
fn fptosi32(x: f32) -> u32 { return select(0x80000000u, u32(i32(x)), abs(x) < 2147483648.0 && !is_nan(x)); }

fn remainder(a: i32, b: i32) -> i32 { return a - a / b * b; }

fn floor_divide(a: i32, b: i32) -> i32 {
  let rest = remainder(a, b);
  return a / b - i32(rest != 0 && (rest ^ b) < 0);
}

// An i64 is its low word, then its high one.
fn low64(x: u32) -> vec2<u32> { return vec2(x, 0u); }

fn extend64(x: u32) -> vec2<u32> { return vec2(x, u32(i32(x) >> 31u)); }

fn is_negative64(a: vec2<u32>) -> bool { return i32(a.y) < 0; }

fn order64(a: vec2<u32>, b: vec2<u32>) -> i32 {
  let signs = vec2<i32>(a > b) - vec2<i32>(a < b);
  return 2 * signs.y + signs.x;
}

fn order_signed64(a: vec2<u32>, b: vec2<u32>) -> i32 {
  return order64(a ^ vec2(0u, 0x80000000u), b ^ vec2(0u, 0x80000000u));
}

fn addi64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return a + b + vec2(0u, u32(a.x + b.x < a.x)); }

fn subi64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return a - b - vec2(0u, u32(a.x < b.x)); }

fn negated64(a: vec2<u32>, negates: bool) -> vec2<u32> { return select(a, subi64(vec2(0u), a), negates); }

fn absi64(a: vec2<u32>) -> vec2<u32> { return negated64(a, is_negative64(a)); }

fn muli64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  let low = vec2(a.x, b.x) & vec2(0xffffu);
  let high = vec2(a.x, b.x) >> vec2(16u);
  let first = high.x * low.y + ((low.x * low.y) >> 16u);
  let second = low.x * high.y + (first & 0xffffu);
  return vec2(a.x * b.x, high.x * high.y + (first >> 16u) + (second >> 16u) + a.x * b.y + a.y * b.x);
}

fn shli64(a: vec2<u32>, count: vec2<u32>) -> vec2<u32> {
  let n = count.x & 31u;
  return select(vec2(a.x << n, (a.y << n) | ((a.x >> 1u) >> (31u - n))), vec2(0u, a.x << n), count.x >= 32u);
}

fn shrui64(a: vec2<u32>, count: vec2<u32>) -> vec2<u32> {
  let n = count.x & 31u;
  return select(vec2((a.x >> n) | ((a.y << 1u) << (31u - n)), a.y >> n), vec2(a.y >> n, 0u), count.x >= 32u);
}

fn shrsi64(a: vec2<u32>, count: vec2<u32>) -> vec2<u32> {
  let signs = vec2(u32(i32(a.y) >> 31u));
  return shrui64(a ^ signs, count) ^ signs;
}

fn maxsi64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(a, b, order_signed64(a, b) < 0); }

fn minsi64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(a, b, order_signed64(a, b) > 0); }

fn maxui64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(a, b, order64(a, b) < 0); }

fn minui64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(a, b, order64(a, b) > 0); }

// Long division, a bit at a time.
fn divui64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  if (a.y | b.y) == 0u { return low64(a.x / b.x); }
  var quotient = a;
  var rest = vec2(0u);
  for (var step = 0; step < 64; step++) {
    let overflows = is_negative64(rest);
    rest = shli64(rest, low64(1u)) | low64(quotient.y >> 31u);
    let fits = overflows || order64(rest, b) >= 0;
    rest = select(rest, subi64(rest, b), fits);
    quotient = shli64(quotient, low64(1u)) | low64(u32(fits));
  }
  return quotient;
}

fn remui64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return subi64(a, muli64(divui64(a, b), b)); }

fn divsi64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  return negated64(divui64(absi64(a), absi64(b)), is_negative64(a ^ b));
}

fn remsi64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return subi64(a, muli64(divsi64(a, b), b)); }

fn floordivsi64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  let rest = remsi64(a, b);
  return subi64(divsi64(a, b), low64(u32(any(rest != vec2(0u)) && is_negative64(rest ^ b))));
}

// The top 32 bits are rounded once, with their lowest set if any bit below them is.
fn uitofp64(a: vec2<u32>) -> f32 {
  let dropped = low64(32u - countLeadingZeros(a.y));
  let top = shrui64(a, dropped);
  return ldexp(f32(top.x | u32(any(shli64(top, dropped) != a))), i32(dropped.x));
}

fn sitofp64(a: vec2<u32>) -> f32 { return uitofp64(absi64(a)) * select(1.0, -1.0, is_negative64(a)); }

fn fptoui64(x: f32) -> vec2<u32> {
  let bits = bitcast<u32>(x);
  let whole = shli64(low64((bits & 0x7fffffu) | 0x800000u), low64((bits >> 23u) - 150u));
  return select(whole, low64(u32(x)), x < 16777216.0);
}

fn fptosi64(x: f32) -> vec2<u32> {
  let fits = abs(x) < 9223372036854775808.0 && !is_nan(x);
  return select(vec2(0u, 0x80000000u), negated64(fptoui64(abs(x)), x < 0.0), fits);
}
