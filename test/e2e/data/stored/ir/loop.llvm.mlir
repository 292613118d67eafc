builtin.module attributes {glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = [9 : i64]}, {name = "count", type = "int64", shape = []}], outputs = [{name = "y", type = "float32", shape = [9 : i64]}, {name = "steps", type = "float32", shape = ["T", 9 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.memory = {constants = 448 : i64, state = 0 : i64, scratch = 64 : i64, contents = [{memory = "constants", offset = 0 : i64, value = dense_resource<m> : tensor<1x9x12xf32>}]}, glow.weights = {file = "loop.llvm.mlir.weights", checksum = 1984715664 : i64}} {
  llvm.mlir.global private constant @message("node 'y': out of memory\00") {addr_space = 0 : i32} : !llvm.array<24 x i8>
  llvm.func @main_graph(%0: !llvm.ptr, %1: !llvm.ptr, %2: !llvm.ptr, %3: !llvm.ptr, %4: !llvm.ptr, %5: !llvm.ptr, %6: !llvm.ptr) -> !llvm.struct<(!llvm.ptr, i64)> {
    %7 = llvm.load %5 : !llvm.ptr -> i64
    %8 = llvm.mlir.constant(-281474976710656) : i64
    %9 = llvm.call_intrinsic "llvm.smax"(%7, %8) : (i64, i64) -> i64
    %10 = llvm.mlir.constant(281474976710656) : i64
    %11 = llvm.call_intrinsic "llvm.smin"(%9, %10) : (i64, i64) -> i64
    %12 = llvm.mlir.constant(0) : i64
    %13 = llvm.call_intrinsic "llvm.smax"(%11, %12) : (i64, i64) -> i64
    %14 = llvm.uitofp %13 : i64 to f64
    %15 = llvm.mlir.constant(1.2810238940076077e+17 : f64) : f64
    %16 = llvm.fcmp "ole" %14, %15 : f64
    %17 = llvm.mlir.constant(36) : i64
    %18 = llvm.mul %13, %17 : i64
    %19 = llvm.mlir.constant(-1) : i64
    %20 = llvm.select %16, %18, %19 : i1, i64
    %21 = llvm.getelementptr %0[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    %22 = llvm.load %21 : !llvm.ptr -> !llvm.ptr
    %23 = llvm.call %22(%0, %20) : !llvm.ptr, (!llvm.ptr, i64) -> !llvm.ptr
    %24 = llvm.ptrtoint %23 : !llvm.ptr to i64
    %25 = llvm.icmp "ne" %24, %12 : i64
    llvm.cond_br %25, ^bb2, ^bb1
  ^bb1:
    %26 = llvm.mlir.addressof @message : !llvm.ptr
    llvm.store %26, %0 : !llvm.ptr, !llvm.ptr
    %27 = llvm.mlir.poison : !llvm.struct<(!llvm.ptr, i64)>
    llvm.return %27 : !llvm.struct<(!llvm.ptr, i64)>
  ^bb2:
    %28 = llvm.load %4 {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
    llvm.store %28, %6 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %29 = llvm.getelementptr %4[8] : (!llvm.ptr) -> !llvm.ptr, f32
    %30 = llvm.load %29 : !llvm.ptr -> f32
    %31 = llvm.getelementptr %6[8] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %30, %31 : f32, !llvm.ptr
    %32 = llvm.mlir.constant(1) : i64
    %33 = llvm.mlir.constant(9) : i64
    %34 = llvm.getelementptr %3[8] : (!llvm.ptr) -> !llvm.ptr, f32
    %35 = llvm.icmp "slt" %12, %13 : i64
    llvm.cond_br %35, ^bb3(%12 : i64), ^bb4
  ^bb3(%36: i64):
    llvm.call @contraction(%0, %1, %2, %3, %6, %1, %3) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    %37 = llvm.load %3 {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
    %38 = llvm.mul %36, %33 : i64
    %39 = llvm.getelementptr %23[%38] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %37, %39 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %40 = llvm.load %34 : !llvm.ptr -> f32
    %41 = llvm.getelementptr %39[8] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %40, %41 : f32, !llvm.ptr
    %42 = llvm.load %3 {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
    llvm.store %42, %6 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %43 = llvm.load %34 : !llvm.ptr -> f32
    llvm.store %43, %31 : f32, !llvm.ptr
    %44 = llvm.add %36, %32 : i64
    %45 = llvm.icmp "slt" %44, %13 : i64
    llvm.cond_br %45, ^bb3(%44 : i64), ^bb4
  ^bb4:
    %46 = llvm.mlir.poison : !llvm.struct<(!llvm.ptr, i64)>
    %47 = llvm.insertvalue %23, %46[0] : !llvm.struct<(!llvm.ptr, i64)>
    %48 = llvm.insertvalue %13, %47[1] : !llvm.struct<(!llvm.ptr, i64)>
    llvm.return %48 : !llvm.struct<(!llvm.ptr, i64)>
  }
  llvm.func @contraction(%49: !llvm.ptr, %50: !llvm.ptr, %51: !llvm.ptr, %52: !llvm.ptr, %53: !llvm.ptr, %54: !llvm.ptr, %55: !llvm.ptr) {
    %56 = llvm.mlir.constant(0.000000e+00 : f32) : f32
    %57 = llvm.mlir.poison : vector<1xf32>
    %58 = llvm.mlir.constant(0) : i64
    %59 = llvm.insertelement %56, %57[%58 : i64] : vector<1xf32>
    %60 = llvm.shufflevector %59, %59 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %61 = llvm.mlir.constant(9) : i64
    %62 = llvm.mlir.constant(1) : i64
    %63 = llvm.mlir.constant(12) : i64
    llvm.br ^bb1(%58, %60, %56 : i64, vector<8xf32>, f32)
  ^bb1(%64: i64, %65: vector<8xf32>, %66: f32):
    %67 = llvm.getelementptr %53[%64] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %68 = llvm.load %67 : !llvm.ptr -> f32
    %69 = llvm.mul %64, %63 : i64
    %70 = llvm.getelementptr %54[%69] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %71 = llvm.load %70 {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
    %72 = llvm.insertelement %68, %57[%58 : i64] : vector<1xf32>
    %73 = llvm.shufflevector %72, %72 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %74 = llvm.fmul %73, %71 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %75 = llvm.fadd %65, %74 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %76 = llvm.getelementptr %70[8] : (!llvm.ptr) -> !llvm.ptr, f32
    %77 = llvm.load %76 : !llvm.ptr -> f32
    %78 = llvm.fmul %68, %77 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %79 = llvm.fadd %66, %78 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %80 = llvm.add %64, %62 : i64
    %81 = llvm.icmp "slt" %80, %61 : i64
    llvm.cond_br %81, ^bb1(%80, %75, %79 : i64, vector<8xf32>, f32), ^bb2(%75, %79 : vector<8xf32>, f32)
  ^bb2(%82: vector<8xf32>, %83: f32):
    %84 = llvm.fmul %82, %82 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %85 = llvm.mlir.constant(dense<1.33546365e-08> : vector<8xf32>) : vector<8xf32>
    %86 = llvm.fmul %85, %84 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %87 = llvm.mlir.constant(dense<2.06090608e-05> : vector<8xf32>) : vector<8xf32>
    %88 = llvm.fadd %86, %87 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %89 = llvm.fmul %88, %84 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %90 = llvm.mlir.constant(dense<0.0034955868> : vector<8xf32>) : vector<8xf32>
    %91 = llvm.fadd %89, %90 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %92 = llvm.fmul %91, %84 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %93 = llvm.mlir.constant(dense<0.133810237> : vector<8xf32>) : vector<8xf32>
    %94 = llvm.fadd %92, %93 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %95 = llvm.fmul %94, %84 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %96 = llvm.mlir.constant(dense<1.000000e+00> : vector<8xf32>) : vector<8xf32>
    %97 = llvm.fadd %95, %96 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %98 = llvm.fmul %82, %97 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %99 = llvm.mlir.constant(dense<7.77654748e-07> : vector<8xf32>) : vector<8xf32>
    %100 = llvm.fmul %99, %84 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %101 = llvm.mlir.constant(dense<0.00032856327> : vector<8xf32>) : vector<8xf32>
    %102 = llvm.fadd %100, %101 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %103 = llvm.fmul %102, %84 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %104 = llvm.mlir.constant(dense<0.0258769765> : vector<8xf32>) : vector<8xf32>
    %105 = llvm.fadd %103, %104 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %106 = llvm.fmul %105, %84 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %107 = llvm.mlir.constant(dense<0.467143387> : vector<8xf32>) : vector<8xf32>
    %108 = llvm.fadd %106, %107 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %109 = llvm.fmul %108, %84 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %110 = llvm.fadd %109, %96 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %111 = llvm.fdiv %98, %110 : vector<8xf32>
    %112 = llvm.mlir.constant(dense<8.100000e+01> : vector<8xf32>) : vector<8xf32>
    %113 = llvm.fcmp "ogt" %84, %112 : vector<8xf32>
    %114 = llvm.select %113, %82, %111 : vector<8xi1>, vector<8xf32>
    %115 = llvm.fcmp "ogt" %114, %96 : vector<8xf32>
    %116 = llvm.select %115, %96, %114 : vector<8xi1>, vector<8xf32>
    %117 = llvm.mlir.constant(dense<-1.000000e+00> : vector<8xf32>) : vector<8xf32>
    %118 = llvm.fcmp "olt" %114, %117 : vector<8xf32>
    %119 = llvm.select %118, %117, %116 : vector<8xi1>, vector<8xf32>
    %120 = llvm.fmul %83, %83 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %121 = llvm.mlir.constant(1.33546365e-08 : f32) : f32
    %122 = llvm.fmul %121, %120 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %123 = llvm.mlir.constant(2.06090608e-05 : f32) : f32
    %124 = llvm.fadd %122, %123 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %125 = llvm.fmul %124, %120 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %126 = llvm.mlir.constant(0.0034955868 : f32) : f32
    %127 = llvm.fadd %125, %126 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %128 = llvm.fmul %127, %120 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %129 = llvm.mlir.constant(0.133810237 : f32) : f32
    %130 = llvm.fadd %128, %129 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %131 = llvm.fmul %130, %120 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %132 = llvm.mlir.constant(1.000000e+00 : f32) : f32
    %133 = llvm.fadd %131, %132 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %134 = llvm.fmul %83, %133 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %135 = llvm.mlir.constant(7.77654748e-07 : f32) : f32
    %136 = llvm.fmul %135, %120 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %137 = llvm.mlir.constant(0.00032856327 : f32) : f32
    %138 = llvm.fadd %136, %137 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %139 = llvm.fmul %138, %120 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %140 = llvm.mlir.constant(0.0258769765 : f32) : f32
    %141 = llvm.fadd %139, %140 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %142 = llvm.fmul %141, %120 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %143 = llvm.mlir.constant(0.467143387 : f32) : f32
    %144 = llvm.fadd %142, %143 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %145 = llvm.fmul %144, %120 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %146 = llvm.fadd %145, %132 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %147 = llvm.fdiv %134, %146 : f32
    %148 = llvm.mlir.constant(8.100000e+01 : f32) : f32
    %149 = llvm.fcmp "ogt" %120, %148 : f32
    %150 = llvm.select %149, %83, %147 : i1, f32
    %151 = llvm.fcmp "ogt" %150, %132 : f32
    %152 = llvm.select %151, %132, %150 : i1, f32
    %153 = llvm.mlir.constant(-1.000000e+00 : f32) : f32
    %154 = llvm.fcmp "olt" %150, %153 : f32
    %155 = llvm.select %154, %153, %152 : i1, f32
    llvm.store %119, %55 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %156 = llvm.getelementptr %55[8] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %155, %156 : f32, !llvm.ptr
    llvm.return
  }
  llvm.func @glow_run(%157: !llvm.ptr, %158: !llvm.ptr, %159: !llvm.ptr, %160: !llvm.ptr, %161: !llvm.ptr, %162: !llvm.ptr) -> i32 {
    %163 = llvm.load %161 : !llvm.ptr -> !llvm.ptr
    %164 = llvm.getelementptr %161[2] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    %165 = llvm.load %164 : !llvm.ptr -> !llvm.ptr
    %166 = llvm.load %162 : !llvm.ptr -> !llvm.ptr
    %167 = llvm.call @main_graph(%157, %158, %159, %160, %163, %165, %166) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> !llvm.struct<(!llvm.ptr, i64)>
    %168 = llvm.load %157 : !llvm.ptr -> !llvm.ptr
    %169 = llvm.ptrtoint %168 : !llvm.ptr to i64
    %170 = llvm.mlir.constant(0) : i64
    %171 = llvm.icmp "eq" %169, %170 : i64
    llvm.cond_br %171, ^bb2, ^bb1
  ^bb1:
    %172 = llvm.mlir.constant(1 : i32) : i32
    llvm.return %172 : i32
  ^bb2:
    %173 = llvm.extractvalue %167[0] : !llvm.struct<(!llvm.ptr, i64)>
    %174 = llvm.extractvalue %167[1] : !llvm.struct<(!llvm.ptr, i64)>
    %175 = llvm.getelementptr %162[2] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    %176 = llvm.getelementptr %162[3] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    llvm.store %173, %175 : !llvm.ptr, !llvm.ptr
    %177 = llvm.load %176 : !llvm.ptr -> !llvm.ptr
    llvm.store %174, %177 : i64, !llvm.ptr
    %178 = llvm.mlir.constant(9) : i64
    %179 = llvm.load %176 : !llvm.ptr -> !llvm.ptr
    %180 = llvm.getelementptr %179[1] : (!llvm.ptr) -> !llvm.ptr, i64
    llvm.store %178, %180 : i64, !llvm.ptr
    %181 = llvm.mlir.constant(0 : i32) : i32
    llvm.return %181 : i32
  }
}
