@group(0) @binding(0) var<storage, read_write> v0: array<f32>;
@group(0) @binding(1) var<storage, read_write> v1: array<f32>;
@group(0) @binding(2) var<storage, read_write> v2: array<f32>;
@group(0) @binding(3) var<storage, read_write> v3: array<f32>;

@compute @workgroup_size(128)
fn main(@builtin(local_invocation_id) thread: vec3<u32>, @builtin(workgroup_id) block: vec3<u32>) {
  let v4 = thread.x;
  let v5 = block.x;
  let v6 = 128u;
  let v7 = v5 * v6;
  let v8 = v7 + v4;
  let v9 = 64u;
  let v10 = (i32(v8) < i32(v9));
  let v11 = 4u;
  let v12 = v4 / v11;
  let v13 = 4294967292u;
  let v14 = v12 * v13;
  let v15 = v4 + v14;
  let v16 = 0u;
  let v17 = 3u;
  let v18 = 1u;
  let v19 = v12 / v11;
  let v20 = 48u;
  let v21 = v5 * v20;
  let v22 = 2u;
  let v23 = v19 * v22;
  let v24 = 6u;
  let v25 = 36u;
  let v26 = v21 + v23;
  let v27 = v26 + v12;
  let v28 = 12u;
  let v29 = 0.0f;
  if v10 {
    let v30 = v0[v15];
    var v31 = v30;
    for (var v32 = v16; i32(v32) < i32(v17); v32 += v18) {
      let v33 = v31;
      let v34 = v32 * v24;
      let v35 = v27 + v34;
      let v36 = v32 * v28;
      let v37 = v15 + v36;
      var v38 = v33;
      for (var v39 = v16; i32(v39) < i32(v17); v39 += v18) {
        let v40 = v38;
        let v41 = v35 + v39;
        let v42 = v39 * v11;
        let v43 = v37 + v42;
        var v44 = v40;
        for (var v45 = v16; i32(v45) < i32(v17); v45 += v18) {
          let v46 = v44;
          let v47 = v45 * v25;
          let v48 = v41 + v47;
          let v49 = v1[v48];
          let v50 = v43 + v47;
          let v51 = v2[v50];
          let v52 = v49 * v51;
          let v53 = v46 + v52;
          v44 = v53;
        }
        v38 = v44;
      }
      v31 = v38;
    }
    let v54 = (v31 < v29) & !(is_nan(v31) | is_nan(v29));
    let v55 = select(v31, v29, v54);
    v3[v8] = v55;
  }
}

fn is_nan(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u; }
