@group(0) @binding(0) var<storage, read_write> v0: array<f32>;
@group(0) @binding(1) var<storage, read_write> v1: array<f32>;

@compute @workgroup_size(128)
fn main(@builtin(local_invocation_id) thread: vec3<u32>, @builtin(workgroup_id) block: vec3<u32>) {
  let v2 = thread.x;
  let v3 = block.x;
  let v4 = 128u;
  let v5 = v3 * v4;
  let v6 = v5 + v2;
  let v7 = 64u;
  let v8 = (i32(v6) < i32(v7));
  let v9 = 4u;
  let v10 = v2 / v9;
  let v11 = v10 / v9;
  let v12 = 4294967233u;
  let v13 = v11 * v12;
  let v14 = v2 * v9;
  let v15 = 8u;
  let v16 = v3 * v15;
  let v17 = v13 + v14;
  let v18 = v17 + v16;
  if v8 {
    let v19 = v0[v18];
    v1[v6] = v19;
  }
}
