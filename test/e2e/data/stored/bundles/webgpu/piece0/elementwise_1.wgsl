@group(0) @binding(0) var<storage, read_write> v0: array<f32>;
@group(0) @binding(1) var<storage, read_write> v1: array<f32>;
@group(0) @binding(2) var<storage, read_write> v2: array<f32>;

@compute @workgroup_size(128)
fn main(@builtin(local_invocation_id) thread: vec3<u32>, @builtin(workgroup_id) block: vec3<u32>) {
  let v3 = thread.x;
  let v4 = block.x;
  let v5 = 128u;
  let v6 = v4 * v5;
  let v7 = v6 + v3;
  let v8 = 5u;
  let v9 = (i32(v7) < i32(v8));
  let v10 = 0u;
  if v9 {
    let v11 = v0[v7];
    let v12 = v1[v10];
    let v13 = v11 * v12;
    v2[v7] = v13;
  }
}
