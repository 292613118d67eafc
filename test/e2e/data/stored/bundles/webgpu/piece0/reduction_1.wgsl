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
  let v9 = 0.0f;
  let v10 = 0u;
  let v11 = 5u;
  let v12 = 1.0f;
  if v8 {
    var v13 = v9;
    for (var v14 = v10; i32(v14) < i32(v11); v14 += v7) {
      let v15 = v13;
      let v16 = v0[v14];
      let v17 = v15 + v16;
      v13 = v17;
    }
    let v18 = v12 / v13;
    v1[v10] = v18;
  }
}
