@group(0) @binding(0) var<storage, read_write> v0: array<f32>;
@group(0) @binding(1) var<storage, read_write> v1: array<f32>;

@compute @workgroup_size(128)
fn main(@builtin(local_invocation_id) thread: vec3<u32>, @builtin(workgroup_id) block: vec3<u32>) {
  let v2 = thread.x;
  let v3 = block.x;
  let v4 = 128u;
  let v5 = v3 * v4;
  let v6 = v5 + v2;
  let v7 = 1u;
  let v8 = (i32(v6) < i32(v7));
  let v9 = float_of(0xff800000u);
  let v10 = 0u;
  let v11 = 5u;
  if v8 {
    var v12 = v9;
    for (var v13 = v10; i32(v13) < i32(v11); v13 += v7) {
      let v14 = v12;
      let v15 = v0[v13];
      let v16 = maximumf(v14, v15);
      v12 = v16;
    }
    v1[v10] = v12;
  }
}

fn float_of(bits: u32) -> f32 { return bitcast<f32>(bits); }

fn maximumf(a: f32, b: f32) -> f32 { return select(select(max(a, b), b, is_nan(b)), a, is_nan(a)); }

fn is_nan(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u; }
