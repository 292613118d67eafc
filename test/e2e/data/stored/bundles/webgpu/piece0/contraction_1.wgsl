@group(0) @binding(0) var<storage, read_write> v0: array<f32>;
@group(0) @binding(1) var<storage, read_write> v1: array<f32>;
@group(0) @binding(2) var<storage, read_write> v2: array<f32>;
var<workgroup> v3: array<f32, 32>;

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_id) thread: vec3<u32>, @builtin(workgroup_id) block: vec3<u32>) {
  let v4 = thread.x;
  let v5 = block.x;
  let v6 = float_of(0x80000000u);
  let v7 = 0u;
  let v8 = 4u;
  let v9 = 1u;
  let v10 = 3u;
  let v11 = v5 / v10;
  let v12 = 16u;
  let v13 = v4 / v12;
  let v14 = 2u;
  let v15 = v5 * v14;
  let v16 = 4294967290u;
  let v17 = v11 * v16;
  let v18 = v15 + v17;
  let v19 = v18 + v13;
  let v20 = 5u;
  let v21 = (i32(v19) < i32(v20));
  let v22 = v4 % v12;
  let v23 = u32(min(i32(v19), i32(v8)));
  let v24 = 320u;
  let v25 = v11 * v24;
  let v26 = 64u;
  let v27 = v23 * v26;
  let v28 = v25 + v27;
  let v29 = v28 + v22;
  var v30 = v6;
  for (var v31 = v7; i32(v31) < i32(v8); v31 += v9) {
    let v32 = v30;
    let v33 = v31 * v12;
    let v34 = v22 + v33;
    let v35 = v29 + v33;
    var v36: f32;
    if v21 {
      let v37 = v0[v34];
      let v38 = v1[v35];
      let v39 = v37 * v38;
      let v40 = v32 + v39;
      v36 = v40;
    }
    else {
      v36 = v32;
    }
    v30 = v36;
  }
  let v41 = 0.0f;
  v3[v4] = v30;
  workgroupBarrier();
  let v42 = v13 * v12;
  let v43 = v3[v42];
  var v44 = v43;
  for (var v45 = v9; i32(v45) < i32(v12); v45 += v9) {
    let v46 = v44;
    let v47 = v42 + v45;
    let v48 = v3[v47];
    let v49 = v46 + v48;
    v44 = v49;
  }
  let v50 = v41 + v44;
  let v51 = (i32(v22) < i32(v9));
  let v52 = v21 & v51;
  let v53 = v11 * v20;
  let v54 = v53 + v23;
  if v52 {
    v2[v54] = v50;
  }
}

fn float_of(bits: u32) -> f32 { return bitcast<f32>(bits); }
