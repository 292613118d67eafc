builtin.module attributes {glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = ["N", 16 : i64]}], outputs = [{name = "y", type = "float32", shape = ["N", 5 : i64]}, {name = "total", type = "float32", shape = [5 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.memory = {constants = 512 : i64, state = 0 : i64, scratch = 0 : i64, contents = [{memory = "constants", offset = 0 : i64, value = dense_resource<m> : tensor<1x16x8xf32>}]}, glow.weights = {file = "dynamic.llvm.mlir.weights", checksum = 4076135129 : i64}} {
  llvm.func @main_graph(%0: !llvm.ptr, %1: !llvm.ptr, %2: !llvm.ptr, %3: !llvm.ptr, %4: !llvm.ptr, %5: i64, %6: !llvm.ptr) -> !llvm.struct<(!llvm.ptr, i64)> {
    %7 = llvm.call @contraction(%0, %1, %2, %3, %5, %4, %5, %1) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, i64, !llvm.ptr, i64, !llvm.ptr) -> !llvm.struct<(!llvm.ptr, i64)>
    %8 = llvm.load %0 : !llvm.ptr -> !llvm.ptr
    %9 = llvm.ptrtoint %8 : !llvm.ptr to i64
    %10 = llvm.mlir.constant(0) : i64
    %11 = llvm.icmp "eq" %9, %10 : i64
    llvm.cond_br %11, ^bb2, ^bb1
  ^bb1:
    %12 = llvm.mlir.poison : !llvm.struct<(!llvm.ptr, i64)>
    llvm.return %12 : !llvm.struct<(!llvm.ptr, i64)>
  ^bb2:
    %13 = llvm.extractvalue %7[0] : !llvm.struct<(!llvm.ptr, i64)>
    %14 = llvm.extractvalue %7[1] : !llvm.struct<(!llvm.ptr, i64)>
    llvm.call @reduction(%0, %1, %2, %3, %13, %14, %6) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, i64, !llvm.ptr) -> ()
    %15 = llvm.mlir.poison : !llvm.struct<(!llvm.ptr, i64)>
    %16 = llvm.insertvalue %13, %15[0] : !llvm.struct<(!llvm.ptr, i64)>
    %17 = llvm.insertvalue %14, %16[1] : !llvm.struct<(!llvm.ptr, i64)>
    llvm.return %17 : !llvm.struct<(!llvm.ptr, i64)>
  }
  llvm.mlir.global private constant @message("node 'y': out of memory\00") {addr_space = 0 : i32} : !llvm.array<24 x i8>
  llvm.func @contraction(%18: !llvm.ptr, %19: !llvm.ptr, %20: !llvm.ptr, %21: !llvm.ptr, %22: i64, %23: !llvm.ptr, %24: i64, %25: !llvm.ptr) -> !llvm.struct<(!llvm.ptr, i64)> {
    %26 = llvm.mlir.constant(0.000000e+00 : f32) : f32
    %27 = llvm.uitofp %22 : i64 to f64
    %28 = llvm.mlir.constant(2.3058430092136941e+17 : f64) : f64
    %29 = llvm.fcmp "ole" %27, %28 : f64
    %30 = llvm.mlir.constant(20) : i64
    %31 = llvm.mul %22, %30 : i64
    %32 = llvm.mlir.constant(-1) : i64
    %33 = llvm.select %29, %31, %32 : i1, i64
    %34 = llvm.getelementptr %18[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    %35 = llvm.load %34 : !llvm.ptr -> !llvm.ptr
    %36 = llvm.call %35(%18, %33) : !llvm.ptr, (!llvm.ptr, i64) -> !llvm.ptr
    %37 = llvm.ptrtoint %36 : !llvm.ptr to i64
    %38 = llvm.mlir.constant(0) : i64
    %39 = llvm.icmp "ne" %37, %38 : i64
    llvm.cond_br %39, ^bb2, ^bb1
  ^bb1:
    %40 = llvm.mlir.addressof @message : !llvm.ptr
    llvm.store %40, %18 : !llvm.ptr, !llvm.ptr
    %41 = llvm.mlir.poison : !llvm.struct<(!llvm.ptr, i64)>
    llvm.return %41 : !llvm.struct<(!llvm.ptr, i64)>
  ^bb2:
    %42 = llvm.mlir.constant(5) : i64
    %43 = llvm.add %22, %42 : i64
    %44 = llvm.mlir.constant(6) : i64
    %45 = llvm.udiv %43, %44 : i64
    %46 = llvm.mlir.constant(15) : i64
    %47 = llvm.add %45, %46 : i64
    %48 = llvm.mlir.constant(16) : i64
    %49 = llvm.udiv %47, %48 : i64
    %50 = llvm.mlir.poison : vector<1xf32>
    %51 = llvm.insertelement %26, %50[%38 : i64] : vector<1xf32>
    %52 = llvm.shufflevector %51, %51 [0, 0, 0, 0] : vector<1xf32>
    %53 = llvm.mlir.constant(1) : i64
    %54 = llvm.add %45, %32 : i64
    %55 = llvm.call_intrinsic "llvm.smax"(%54, %38) : (i64, i64) -> i64
    %56 = llvm.call_intrinsic "llvm.smax"(%49, %53) : (i64, i64) -> i64
    %57 = llvm.udiv %55, %56 : i64
    %58 = llvm.freeze %57 : i64
    %59 = llvm.mlir.constant(96) : i64
    %60 = llvm.mlir.constant(8) : i64
    %61 = llvm.add %22, %32 : i64
    %62 = llvm.call_intrinsic "llvm.smax"(%61, %38) : (i64, i64) -> i64
    %63 = llvm.mlir.constant(2) : i64
    %64 = llvm.mlir.constant(3) : i64
    %65 = llvm.mlir.constant(4) : i64
    %66 = llvm.mlir.constant(dense<1.33546365e-08> : vector<4xf32>) : vector<4xf32>
    %67 = llvm.mlir.constant(dense<2.06090608e-05> : vector<4xf32>) : vector<4xf32>
    %68 = llvm.mlir.constant(dense<0.0034955868> : vector<4xf32>) : vector<4xf32>
    %69 = llvm.mlir.constant(dense<0.133810237> : vector<4xf32>) : vector<4xf32>
    %70 = llvm.mlir.constant(dense<1.000000e+00> : vector<4xf32>) : vector<4xf32>
    %71 = llvm.mlir.constant(dense<7.77654748e-07> : vector<4xf32>) : vector<4xf32>
    %72 = llvm.mlir.constant(dense<0.00032856327> : vector<4xf32>) : vector<4xf32>
    %73 = llvm.mlir.constant(dense<0.0258769765> : vector<4xf32>) : vector<4xf32>
    %74 = llvm.mlir.constant(dense<0.467143387> : vector<4xf32>) : vector<4xf32>
    %75 = llvm.mlir.constant(dense<8.100000e+01> : vector<4xf32>) : vector<4xf32>
    %76 = llvm.mlir.constant(dense<-1.000000e+00> : vector<4xf32>) : vector<4xf32>
    %77 = llvm.mlir.constant(1.33546365e-08 : f32) : f32
    %78 = llvm.mlir.constant(2.06090608e-05 : f32) : f32
    %79 = llvm.mlir.constant(0.0034955868 : f32) : f32
    %80 = llvm.mlir.constant(0.133810237 : f32) : f32
    %81 = llvm.mlir.constant(1.000000e+00 : f32) : f32
    %82 = llvm.mlir.constant(7.77654748e-07 : f32) : f32
    %83 = llvm.mlir.constant(0.00032856327 : f32) : f32
    %84 = llvm.mlir.constant(0.0258769765 : f32) : f32
    %85 = llvm.mlir.constant(0.467143387 : f32) : f32
    %86 = llvm.mlir.constant(8.100000e+01 : f32) : f32
    %87 = llvm.mlir.constant(-1.000000e+00 : f32) : f32
    %88 = llvm.mlir.constant(30) : i64
    %89 = llvm.icmp "slt" %38, %49 : i64
    llvm.cond_br %89, ^bb3(%38 : i64), ^bb8
  ^bb3(%90: i64):
    %91 = llvm.mul %90, %58 : i64
    %92 = llvm.add %91, %90 : i64
    %93 = llvm.add %58, %91 : i64
    %94 = llvm.add %93, %90 : i64
    %95 = llvm.add %94, %53 : i64
    %96 = llvm.call_intrinsic "llvm.smin"(%95, %45) : (i64, i64) -> i64
    %97 = llvm.icmp "slt" %92, %96 : i64
    llvm.cond_br %97, ^bb4(%92 : i64), ^bb7
  ^bb4(%98: i64):
    %99 = llvm.mul %98, %59 : i64
    %100 = llvm.getelementptr %23[%99] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %101 = llvm.mul %98, %44 : i64
    %102 = llvm.add %101, %53 : i64
    %103 = llvm.call_intrinsic "llvm.smin"(%102, %62) : (i64, i64) -> i64
    %104 = llvm.mul %103, %48 : i64
    %105 = llvm.getelementptr %23[%104] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %106 = llvm.add %101, %63 : i64
    %107 = llvm.call_intrinsic "llvm.smin"(%106, %62) : (i64, i64) -> i64
    %108 = llvm.mul %107, %48 : i64
    %109 = llvm.getelementptr %23[%108] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %110 = llvm.add %101, %64 : i64
    %111 = llvm.call_intrinsic "llvm.smin"(%110, %62) : (i64, i64) -> i64
    %112 = llvm.mul %111, %48 : i64
    %113 = llvm.getelementptr %23[%112] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %114 = llvm.add %101, %65 : i64
    %115 = llvm.call_intrinsic "llvm.smin"(%114, %62) : (i64, i64) -> i64
    %116 = llvm.mul %115, %48 : i64
    %117 = llvm.getelementptr %23[%116] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %118 = llvm.add %101, %42 : i64
    %119 = llvm.call_intrinsic "llvm.smin"(%118, %62) : (i64, i64) -> i64
    %120 = llvm.mul %119, %48 : i64
    %121 = llvm.getelementptr %23[%120] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.br ^bb5(%38, %52, %26, %52, %26, %52, %26, %52, %26, %52, %26, %52, %26 : i64, vector<4xf32>, f32, vector<4xf32>, f32, vector<4xf32>, f32, vector<4xf32>, f32, vector<4xf32>, f32, vector<4xf32>, f32)
  ^bb5(%122: i64, %123: vector<4xf32>, %124: f32, %125: vector<4xf32>, %126: f32, %127: vector<4xf32>, %128: f32, %129: vector<4xf32>, %130: f32, %131: vector<4xf32>, %132: f32, %133: vector<4xf32>, %134: f32):
    %135 = llvm.getelementptr %100[%122] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %136 = llvm.load %135 : !llvm.ptr -> f32
    %137 = llvm.mul %122, %60 : i64
    %138 = llvm.getelementptr %25[%137] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %139 = llvm.load %138 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %140 = llvm.insertelement %136, %50[%38 : i64] : vector<1xf32>
    %141 = llvm.shufflevector %140, %140 [0, 0, 0, 0] : vector<1xf32>
    %142 = llvm.fmul %141, %139 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %143 = llvm.fadd %123, %142 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %144 = llvm.getelementptr %138[4] : (!llvm.ptr) -> !llvm.ptr, f32
    %145 = llvm.load %144 : !llvm.ptr -> f32
    %146 = llvm.fmul %136, %145 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %147 = llvm.fadd %124, %146 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %148 = llvm.getelementptr %105[%122] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %149 = llvm.load %148 : !llvm.ptr -> f32
    %150 = llvm.insertelement %149, %50[%38 : i64] : vector<1xf32>
    %151 = llvm.shufflevector %150, %150 [0, 0, 0, 0] : vector<1xf32>
    %152 = llvm.fmul %151, %139 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %153 = llvm.fadd %125, %152 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %154 = llvm.fmul %149, %145 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %155 = llvm.fadd %126, %154 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %156 = llvm.getelementptr %109[%122] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %157 = llvm.load %156 : !llvm.ptr -> f32
    %158 = llvm.insertelement %157, %50[%38 : i64] : vector<1xf32>
    %159 = llvm.shufflevector %158, %158 [0, 0, 0, 0] : vector<1xf32>
    %160 = llvm.fmul %159, %139 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %161 = llvm.fadd %127, %160 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %162 = llvm.fmul %157, %145 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %163 = llvm.fadd %128, %162 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %164 = llvm.getelementptr %113[%122] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %165 = llvm.load %164 : !llvm.ptr -> f32
    %166 = llvm.insertelement %165, %50[%38 : i64] : vector<1xf32>
    %167 = llvm.shufflevector %166, %166 [0, 0, 0, 0] : vector<1xf32>
    %168 = llvm.fmul %167, %139 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %169 = llvm.fadd %129, %168 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %170 = llvm.fmul %165, %145 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %171 = llvm.fadd %130, %170 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %172 = llvm.getelementptr %117[%122] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %173 = llvm.load %172 : !llvm.ptr -> f32
    %174 = llvm.insertelement %173, %50[%38 : i64] : vector<1xf32>
    %175 = llvm.shufflevector %174, %174 [0, 0, 0, 0] : vector<1xf32>
    %176 = llvm.fmul %175, %139 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %177 = llvm.fadd %131, %176 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %178 = llvm.fmul %173, %145 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %179 = llvm.fadd %132, %178 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %180 = llvm.getelementptr %121[%122] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %181 = llvm.load %180 : !llvm.ptr -> f32
    %182 = llvm.insertelement %181, %50[%38 : i64] : vector<1xf32>
    %183 = llvm.shufflevector %182, %182 [0, 0, 0, 0] : vector<1xf32>
    %184 = llvm.fmul %183, %139 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %185 = llvm.fadd %133, %184 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %186 = llvm.fmul %181, %145 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %187 = llvm.fadd %134, %186 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %188 = llvm.add %122, %53 : i64
    %189 = llvm.icmp "slt" %188, %48 : i64
    llvm.cond_br %189, ^bb5(%188, %143, %147, %153, %155, %161, %163, %169, %171, %177, %179, %185, %187 : i64, vector<4xf32>, f32, vector<4xf32>, f32, vector<4xf32>, f32, vector<4xf32>, f32, vector<4xf32>, f32, vector<4xf32>, f32), ^bb6(%143, %147, %153, %155, %161, %163, %169, %171, %177, %179, %185, %187 : vector<4xf32>, f32, vector<4xf32>, f32, vector<4xf32>, f32, vector<4xf32>, f32, vector<4xf32>, f32, vector<4xf32>, f32)
  ^bb6(%190: vector<4xf32>, %191: f32, %192: vector<4xf32>, %193: f32, %194: vector<4xf32>, %195: f32, %196: vector<4xf32>, %197: f32, %198: vector<4xf32>, %199: f32, %200: vector<4xf32>, %201: f32):
    %202 = llvm.fmul %190, %190 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %203 = llvm.fmul %66, %202 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %204 = llvm.fadd %203, %67 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %205 = llvm.fmul %204, %202 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %206 = llvm.fadd %205, %68 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %207 = llvm.fmul %206, %202 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %208 = llvm.fadd %207, %69 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %209 = llvm.fmul %208, %202 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %210 = llvm.fadd %209, %70 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %211 = llvm.fmul %190, %210 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %212 = llvm.fmul %71, %202 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %213 = llvm.fadd %212, %72 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %214 = llvm.fmul %213, %202 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %215 = llvm.fadd %214, %73 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %216 = llvm.fmul %215, %202 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %217 = llvm.fadd %216, %74 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %218 = llvm.fmul %217, %202 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %219 = llvm.fadd %218, %70 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %220 = llvm.fdiv %211, %219 : vector<4xf32>
    %221 = llvm.fcmp "ogt" %202, %75 : vector<4xf32>
    %222 = llvm.select %221, %190, %220 : vector<4xi1>, vector<4xf32>
    %223 = llvm.fcmp "ogt" %222, %70 : vector<4xf32>
    %224 = llvm.select %223, %70, %222 : vector<4xi1>, vector<4xf32>
    %225 = llvm.fcmp "olt" %222, %76 : vector<4xf32>
    %226 = llvm.select %225, %76, %224 : vector<4xi1>, vector<4xf32>
    %227 = llvm.fmul %191, %191 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %228 = llvm.fmul %77, %227 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %229 = llvm.fadd %228, %78 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %230 = llvm.fmul %229, %227 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %231 = llvm.fadd %230, %79 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %232 = llvm.fmul %231, %227 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %233 = llvm.fadd %232, %80 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %234 = llvm.fmul %233, %227 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %235 = llvm.fadd %234, %81 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %236 = llvm.fmul %191, %235 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %237 = llvm.fmul %82, %227 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %238 = llvm.fadd %237, %83 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %239 = llvm.fmul %238, %227 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %240 = llvm.fadd %239, %84 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %241 = llvm.fmul %240, %227 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %242 = llvm.fadd %241, %85 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %243 = llvm.fmul %242, %227 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %244 = llvm.fadd %243, %81 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %245 = llvm.fdiv %236, %244 : f32
    %246 = llvm.fcmp "ogt" %227, %86 : f32
    %247 = llvm.select %246, %191, %245 : i1, f32
    %248 = llvm.fcmp "ogt" %247, %81 : f32
    %249 = llvm.select %248, %81, %247 : i1, f32
    %250 = llvm.fcmp "olt" %247, %87 : f32
    %251 = llvm.select %250, %87, %249 : i1, f32
    %252 = llvm.fmul %192, %192 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %253 = llvm.fmul %66, %252 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %254 = llvm.fadd %253, %67 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %255 = llvm.fmul %254, %252 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %256 = llvm.fadd %255, %68 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %257 = llvm.fmul %256, %252 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %258 = llvm.fadd %257, %69 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %259 = llvm.fmul %258, %252 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %260 = llvm.fadd %259, %70 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %261 = llvm.fmul %192, %260 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %262 = llvm.fmul %71, %252 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %263 = llvm.fadd %262, %72 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %264 = llvm.fmul %263, %252 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %265 = llvm.fadd %264, %73 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %266 = llvm.fmul %265, %252 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %267 = llvm.fadd %266, %74 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %268 = llvm.fmul %267, %252 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %269 = llvm.fadd %268, %70 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %270 = llvm.fdiv %261, %269 : vector<4xf32>
    %271 = llvm.fcmp "ogt" %252, %75 : vector<4xf32>
    %272 = llvm.select %271, %192, %270 : vector<4xi1>, vector<4xf32>
    %273 = llvm.fcmp "ogt" %272, %70 : vector<4xf32>
    %274 = llvm.select %273, %70, %272 : vector<4xi1>, vector<4xf32>
    %275 = llvm.fcmp "olt" %272, %76 : vector<4xf32>
    %276 = llvm.select %275, %76, %274 : vector<4xi1>, vector<4xf32>
    %277 = llvm.fmul %193, %193 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %278 = llvm.fmul %77, %277 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %279 = llvm.fadd %278, %78 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %280 = llvm.fmul %279, %277 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %281 = llvm.fadd %280, %79 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %282 = llvm.fmul %281, %277 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %283 = llvm.fadd %282, %80 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %284 = llvm.fmul %283, %277 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %285 = llvm.fadd %284, %81 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %286 = llvm.fmul %193, %285 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %287 = llvm.fmul %82, %277 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %288 = llvm.fadd %287, %83 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %289 = llvm.fmul %288, %277 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %290 = llvm.fadd %289, %84 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %291 = llvm.fmul %290, %277 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %292 = llvm.fadd %291, %85 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %293 = llvm.fmul %292, %277 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %294 = llvm.fadd %293, %81 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %295 = llvm.fdiv %286, %294 : f32
    %296 = llvm.fcmp "ogt" %277, %86 : f32
    %297 = llvm.select %296, %193, %295 : i1, f32
    %298 = llvm.fcmp "ogt" %297, %81 : f32
    %299 = llvm.select %298, %81, %297 : i1, f32
    %300 = llvm.fcmp "olt" %297, %87 : f32
    %301 = llvm.select %300, %87, %299 : i1, f32
    %302 = llvm.fmul %194, %194 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %303 = llvm.fmul %66, %302 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %304 = llvm.fadd %303, %67 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %305 = llvm.fmul %304, %302 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %306 = llvm.fadd %305, %68 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %307 = llvm.fmul %306, %302 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %308 = llvm.fadd %307, %69 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %309 = llvm.fmul %308, %302 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %310 = llvm.fadd %309, %70 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %311 = llvm.fmul %194, %310 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %312 = llvm.fmul %71, %302 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %313 = llvm.fadd %312, %72 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %314 = llvm.fmul %313, %302 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %315 = llvm.fadd %314, %73 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %316 = llvm.fmul %315, %302 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %317 = llvm.fadd %316, %74 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %318 = llvm.fmul %317, %302 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %319 = llvm.fadd %318, %70 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %320 = llvm.fdiv %311, %319 : vector<4xf32>
    %321 = llvm.fcmp "ogt" %302, %75 : vector<4xf32>
    %322 = llvm.select %321, %194, %320 : vector<4xi1>, vector<4xf32>
    %323 = llvm.fcmp "ogt" %322, %70 : vector<4xf32>
    %324 = llvm.select %323, %70, %322 : vector<4xi1>, vector<4xf32>
    %325 = llvm.fcmp "olt" %322, %76 : vector<4xf32>
    %326 = llvm.select %325, %76, %324 : vector<4xi1>, vector<4xf32>
    %327 = llvm.fmul %195, %195 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %328 = llvm.fmul %77, %327 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %329 = llvm.fadd %328, %78 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %330 = llvm.fmul %329, %327 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %331 = llvm.fadd %330, %79 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %332 = llvm.fmul %331, %327 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %333 = llvm.fadd %332, %80 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %334 = llvm.fmul %333, %327 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %335 = llvm.fadd %334, %81 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %336 = llvm.fmul %195, %335 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %337 = llvm.fmul %82, %327 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %338 = llvm.fadd %337, %83 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %339 = llvm.fmul %338, %327 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %340 = llvm.fadd %339, %84 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %341 = llvm.fmul %340, %327 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %342 = llvm.fadd %341, %85 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %343 = llvm.fmul %342, %327 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %344 = llvm.fadd %343, %81 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %345 = llvm.fdiv %336, %344 : f32
    %346 = llvm.fcmp "ogt" %327, %86 : f32
    %347 = llvm.select %346, %195, %345 : i1, f32
    %348 = llvm.fcmp "ogt" %347, %81 : f32
    %349 = llvm.select %348, %81, %347 : i1, f32
    %350 = llvm.fcmp "olt" %347, %87 : f32
    %351 = llvm.select %350, %87, %349 : i1, f32
    %352 = llvm.fmul %196, %196 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %353 = llvm.fmul %66, %352 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %354 = llvm.fadd %353, %67 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %355 = llvm.fmul %354, %352 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %356 = llvm.fadd %355, %68 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %357 = llvm.fmul %356, %352 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %358 = llvm.fadd %357, %69 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %359 = llvm.fmul %358, %352 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %360 = llvm.fadd %359, %70 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %361 = llvm.fmul %196, %360 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %362 = llvm.fmul %71, %352 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %363 = llvm.fadd %362, %72 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %364 = llvm.fmul %363, %352 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %365 = llvm.fadd %364, %73 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %366 = llvm.fmul %365, %352 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %367 = llvm.fadd %366, %74 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %368 = llvm.fmul %367, %352 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %369 = llvm.fadd %368, %70 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %370 = llvm.fdiv %361, %369 : vector<4xf32>
    %371 = llvm.fcmp "ogt" %352, %75 : vector<4xf32>
    %372 = llvm.select %371, %196, %370 : vector<4xi1>, vector<4xf32>
    %373 = llvm.fcmp "ogt" %372, %70 : vector<4xf32>
    %374 = llvm.select %373, %70, %372 : vector<4xi1>, vector<4xf32>
    %375 = llvm.fcmp "olt" %372, %76 : vector<4xf32>
    %376 = llvm.select %375, %76, %374 : vector<4xi1>, vector<4xf32>
    %377 = llvm.fmul %197, %197 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %378 = llvm.fmul %77, %377 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %379 = llvm.fadd %378, %78 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %380 = llvm.fmul %379, %377 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %381 = llvm.fadd %380, %79 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %382 = llvm.fmul %381, %377 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %383 = llvm.fadd %382, %80 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %384 = llvm.fmul %383, %377 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %385 = llvm.fadd %384, %81 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %386 = llvm.fmul %197, %385 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %387 = llvm.fmul %82, %377 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %388 = llvm.fadd %387, %83 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %389 = llvm.fmul %388, %377 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %390 = llvm.fadd %389, %84 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %391 = llvm.fmul %390, %377 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %392 = llvm.fadd %391, %85 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %393 = llvm.fmul %392, %377 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %394 = llvm.fadd %393, %81 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %395 = llvm.fdiv %386, %394 : f32
    %396 = llvm.fcmp "ogt" %377, %86 : f32
    %397 = llvm.select %396, %197, %395 : i1, f32
    %398 = llvm.fcmp "ogt" %397, %81 : f32
    %399 = llvm.select %398, %81, %397 : i1, f32
    %400 = llvm.fcmp "olt" %397, %87 : f32
    %401 = llvm.select %400, %87, %399 : i1, f32
    %402 = llvm.fmul %198, %198 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %403 = llvm.fmul %66, %402 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %404 = llvm.fadd %403, %67 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %405 = llvm.fmul %404, %402 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %406 = llvm.fadd %405, %68 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %407 = llvm.fmul %406, %402 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %408 = llvm.fadd %407, %69 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %409 = llvm.fmul %408, %402 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %410 = llvm.fadd %409, %70 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %411 = llvm.fmul %198, %410 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %412 = llvm.fmul %71, %402 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %413 = llvm.fadd %412, %72 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %414 = llvm.fmul %413, %402 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %415 = llvm.fadd %414, %73 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %416 = llvm.fmul %415, %402 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %417 = llvm.fadd %416, %74 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %418 = llvm.fmul %417, %402 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %419 = llvm.fadd %418, %70 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %420 = llvm.fdiv %411, %419 : vector<4xf32>
    %421 = llvm.fcmp "ogt" %402, %75 : vector<4xf32>
    %422 = llvm.select %421, %198, %420 : vector<4xi1>, vector<4xf32>
    %423 = llvm.fcmp "ogt" %422, %70 : vector<4xf32>
    %424 = llvm.select %423, %70, %422 : vector<4xi1>, vector<4xf32>
    %425 = llvm.fcmp "olt" %422, %76 : vector<4xf32>
    %426 = llvm.select %425, %76, %424 : vector<4xi1>, vector<4xf32>
    %427 = llvm.fmul %199, %199 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %428 = llvm.fmul %77, %427 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %429 = llvm.fadd %428, %78 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %430 = llvm.fmul %429, %427 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %431 = llvm.fadd %430, %79 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %432 = llvm.fmul %431, %427 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %433 = llvm.fadd %432, %80 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %434 = llvm.fmul %433, %427 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %435 = llvm.fadd %434, %81 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %436 = llvm.fmul %199, %435 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %437 = llvm.fmul %82, %427 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %438 = llvm.fadd %437, %83 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %439 = llvm.fmul %438, %427 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %440 = llvm.fadd %439, %84 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %441 = llvm.fmul %440, %427 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %442 = llvm.fadd %441, %85 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %443 = llvm.fmul %442, %427 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %444 = llvm.fadd %443, %81 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %445 = llvm.fdiv %436, %444 : f32
    %446 = llvm.fcmp "ogt" %427, %86 : f32
    %447 = llvm.select %446, %199, %445 : i1, f32
    %448 = llvm.fcmp "ogt" %447, %81 : f32
    %449 = llvm.select %448, %81, %447 : i1, f32
    %450 = llvm.fcmp "olt" %447, %87 : f32
    %451 = llvm.select %450, %87, %449 : i1, f32
    %452 = llvm.fmul %200, %200 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %453 = llvm.fmul %66, %452 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %454 = llvm.fadd %453, %67 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %455 = llvm.fmul %454, %452 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %456 = llvm.fadd %455, %68 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %457 = llvm.fmul %456, %452 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %458 = llvm.fadd %457, %69 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %459 = llvm.fmul %458, %452 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %460 = llvm.fadd %459, %70 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %461 = llvm.fmul %200, %460 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %462 = llvm.fmul %71, %452 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %463 = llvm.fadd %462, %72 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %464 = llvm.fmul %463, %452 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %465 = llvm.fadd %464, %73 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %466 = llvm.fmul %465, %452 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %467 = llvm.fadd %466, %74 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %468 = llvm.fmul %467, %452 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %469 = llvm.fadd %468, %70 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %470 = llvm.fdiv %461, %469 : vector<4xf32>
    %471 = llvm.fcmp "ogt" %452, %75 : vector<4xf32>
    %472 = llvm.select %471, %200, %470 : vector<4xi1>, vector<4xf32>
    %473 = llvm.fcmp "ogt" %472, %70 : vector<4xf32>
    %474 = llvm.select %473, %70, %472 : vector<4xi1>, vector<4xf32>
    %475 = llvm.fcmp "olt" %472, %76 : vector<4xf32>
    %476 = llvm.select %475, %76, %474 : vector<4xi1>, vector<4xf32>
    %477 = llvm.fmul %201, %201 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %478 = llvm.fmul %77, %477 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %479 = llvm.fadd %478, %78 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %480 = llvm.fmul %479, %477 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %481 = llvm.fadd %480, %79 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %482 = llvm.fmul %481, %477 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %483 = llvm.fadd %482, %80 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %484 = llvm.fmul %483, %477 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %485 = llvm.fadd %484, %81 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %486 = llvm.fmul %201, %485 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %487 = llvm.fmul %82, %477 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %488 = llvm.fadd %487, %83 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %489 = llvm.fmul %488, %477 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %490 = llvm.fadd %489, %84 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %491 = llvm.fmul %490, %477 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %492 = llvm.fadd %491, %85 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %493 = llvm.fmul %492, %477 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %494 = llvm.fadd %493, %81 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %495 = llvm.fdiv %486, %494 : f32
    %496 = llvm.fcmp "ogt" %477, %86 : f32
    %497 = llvm.select %496, %201, %495 : i1, f32
    %498 = llvm.fcmp "ogt" %497, %81 : f32
    %499 = llvm.select %498, %81, %497 : i1, f32
    %500 = llvm.fcmp "olt" %497, %87 : f32
    %501 = llvm.select %500, %87, %499 : i1, f32
    %502 = llvm.mul %98, %88 : i64
    %503 = llvm.getelementptr %36[%502] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %226, %503 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %504 = llvm.getelementptr %503[4] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %251, %504 : f32, !llvm.ptr
    %505 = llvm.mul %103, %42 : i64
    %506 = llvm.getelementptr %36[%505] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %276, %506 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %507 = llvm.getelementptr %506[4] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %301, %507 : f32, !llvm.ptr
    %508 = llvm.mul %107, %42 : i64
    %509 = llvm.getelementptr %36[%508] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %326, %509 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %510 = llvm.getelementptr %509[4] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %351, %510 : f32, !llvm.ptr
    %511 = llvm.mul %111, %42 : i64
    %512 = llvm.getelementptr %36[%511] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %376, %512 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %513 = llvm.getelementptr %512[4] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %401, %513 : f32, !llvm.ptr
    %514 = llvm.mul %115, %42 : i64
    %515 = llvm.getelementptr %36[%514] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %426, %515 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %516 = llvm.getelementptr %515[4] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %451, %516 : f32, !llvm.ptr
    %517 = llvm.mul %119, %42 : i64
    %518 = llvm.getelementptr %36[%517] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %476, %518 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %519 = llvm.getelementptr %518[4] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %501, %519 : f32, !llvm.ptr
    %520 = llvm.add %98, %53 : i64
    %521 = llvm.icmp "slt" %520, %96 : i64
    llvm.cond_br %521, ^bb4(%520 : i64), ^bb7
  ^bb7:
    %522 = llvm.add %90, %53 : i64
    %523 = llvm.icmp "slt" %522, %49 : i64
    llvm.cond_br %523, ^bb3(%522 : i64), ^bb8
  ^bb8:
    %524 = llvm.mlir.poison : !llvm.struct<(!llvm.ptr, i64)>
    %525 = llvm.insertvalue %36, %524[0] : !llvm.struct<(!llvm.ptr, i64)>
    %526 = llvm.insertvalue %22, %525[1] : !llvm.struct<(!llvm.ptr, i64)>
    llvm.return %526 : !llvm.struct<(!llvm.ptr, i64)>
  }
  llvm.func @reduction(%527: !llvm.ptr, %528: !llvm.ptr, %529: !llvm.ptr, %530: !llvm.ptr, %531: !llvm.ptr, %532: i64, %533: !llvm.ptr) {
    %534 = llvm.mlir.constant(0.000000e+00 : f32) : f32
    %535 = llvm.mlir.poison : vector<1xf32>
    %536 = llvm.mlir.constant(0) : i64
    %537 = llvm.insertelement %534, %535[%536 : i64] : vector<1xf32>
    %538 = llvm.shufflevector %537, %537 [0, 0, 0, 0] : vector<1xf32>
    %539 = llvm.mlir.constant(1) : i64
    %540 = llvm.mlir.constant(5) : i64
    %541 = llvm.icmp "slt" %536, %532 : i64
    llvm.cond_br %541, ^bb1(%536, %538, %534 : i64, vector<4xf32>, f32), ^bb2(%538, %534 : vector<4xf32>, f32)
  ^bb1(%542: i64, %543: vector<4xf32>, %544: f32):
    %545 = llvm.mul %542, %540 : i64
    %546 = llvm.getelementptr %531[%545] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %547 = llvm.load %546 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %548 = llvm.fadd %543, %547 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %549 = llvm.getelementptr %546[4] : (!llvm.ptr) -> !llvm.ptr, f32
    %550 = llvm.load %549 : !llvm.ptr -> f32
    %551 = llvm.fadd %544, %550 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %552 = llvm.add %542, %539 : i64
    %553 = llvm.icmp "slt" %552, %532 : i64
    llvm.cond_br %553, ^bb1(%552, %548, %551 : i64, vector<4xf32>, f32), ^bb2(%548, %551 : vector<4xf32>, f32)
  ^bb2(%554: vector<4xf32>, %555: f32):
    llvm.store %554, %533 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %556 = llvm.getelementptr %533[4] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %555, %556 : f32, !llvm.ptr
    llvm.return
  }
  llvm.func @glow_run(%557: !llvm.ptr, %558: !llvm.ptr, %559: !llvm.ptr, %560: !llvm.ptr, %561: !llvm.ptr, %562: !llvm.ptr) -> i32 {
    %563 = llvm.getelementptr %561[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    %564 = llvm.load %563 : !llvm.ptr -> !llvm.ptr
    %565 = llvm.load %564 : !llvm.ptr -> i64
    %566 = llvm.load %561 : !llvm.ptr -> !llvm.ptr
    %567 = llvm.getelementptr %562[2] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    %568 = llvm.load %567 : !llvm.ptr -> !llvm.ptr
    %569 = llvm.call @main_graph(%557, %558, %559, %560, %566, %565, %568) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, i64, !llvm.ptr) -> !llvm.struct<(!llvm.ptr, i64)>
    %570 = llvm.load %557 : !llvm.ptr -> !llvm.ptr
    %571 = llvm.ptrtoint %570 : !llvm.ptr to i64
    %572 = llvm.mlir.constant(0) : i64
    %573 = llvm.icmp "eq" %571, %572 : i64
    llvm.cond_br %573, ^bb2, ^bb1
  ^bb1:
    %574 = llvm.mlir.constant(1 : i32) : i32
    llvm.return %574 : i32
  ^bb2:
    %575 = llvm.extractvalue %569[0] : !llvm.struct<(!llvm.ptr, i64)>
    %576 = llvm.extractvalue %569[1] : !llvm.struct<(!llvm.ptr, i64)>
    %577 = llvm.getelementptr %562[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    llvm.store %575, %562 : !llvm.ptr, !llvm.ptr
    %578 = llvm.load %577 : !llvm.ptr -> !llvm.ptr
    llvm.store %576, %578 : i64, !llvm.ptr
    %579 = llvm.mlir.constant(5) : i64
    %580 = llvm.load %577 : !llvm.ptr -> !llvm.ptr
    %581 = llvm.getelementptr %580[1] : (!llvm.ptr) -> !llvm.ptr, i64
    llvm.store %579, %581 : i64, !llvm.ptr
    %582 = llvm.mlir.constant(0 : i32) : i32
    llvm.return %582 : i32
  }
}
