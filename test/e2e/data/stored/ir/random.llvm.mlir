builtin.module attributes {glow.version = 1 : i64, glow.interface = {inputs = [], outputs = [{name = "seeded", type = "float32", shape = [2000 : i64]}, {name = "unseeded", type = "float32", shape = [2000 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.memory = {constants = 0 : i64, state = 128 : i64, scratch = 0 : i64, contents = [{memory = "state", offset = 0 : i64, value = dense<2> : tensor<i64>}, {memory = "state", offset = 64 : i64, value = dense<4619567317775286272> : tensor<i64>}]}} {
  llvm.func @main_graph(%0: !llvm.ptr, %1: !llvm.ptr, %2: !llvm.ptr, %3: !llvm.ptr, %4: !llvm.ptr, %5: !llvm.ptr) {
    %6 = llvm.getelementptr %2[64] : (!llvm.ptr) -> !llvm.ptr, i8
    %7 = llvm.load %6 : !llvm.ptr -> i64
    %8 = llvm.mlir.constant(-7046029254386353131) : i64
    %9 = llvm.add %7, %8 : i64
    llvm.store %9, %6 : i64, !llvm.ptr
    %10 = llvm.mlir.constant(30) : i64
    %11 = llvm.lshr %9, %10 : i64
    %12 = llvm.xor %9, %11 : i64
    %13 = llvm.mlir.constant(-4658895280553007687) : i64
    %14 = llvm.mul %12, %13 : i64
    %15 = llvm.mlir.constant(27) : i64
    %16 = llvm.lshr %14, %15 : i64
    %17 = llvm.xor %14, %16 : i64
    %18 = llvm.mlir.constant(-7723592293110705685) : i64
    %19 = llvm.mul %17, %18 : i64
    %20 = llvm.mlir.constant(31) : i64
    %21 = llvm.lshr %19, %20 : i64
    %22 = llvm.xor %19, %21 : i64
    llvm.call @elementwise(%0, %1, %2, %3, %22, %4) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, i64, !llvm.ptr) -> ()
    %23 = llvm.load %2 : !llvm.ptr -> i64
    %24 = llvm.add %23, %8 : i64
    llvm.store %24, %2 : i64, !llvm.ptr
    %25 = llvm.lshr %24, %10 : i64
    %26 = llvm.xor %24, %25 : i64
    %27 = llvm.mul %26, %13 : i64
    %28 = llvm.lshr %27, %15 : i64
    %29 = llvm.xor %27, %28 : i64
    %30 = llvm.mul %29, %18 : i64
    %31 = llvm.lshr %30, %20 : i64
    %32 = llvm.xor %30, %31 : i64
    llvm.call @elementwise_1(%0, %1, %2, %3, %32, %5) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, i64, !llvm.ptr) -> ()
    llvm.return
  }
  llvm.func @elementwise(%33: !llvm.ptr, %34: !llvm.ptr, %35: !llvm.ptr, %36: !llvm.ptr, %37: i64, %38: !llvm.ptr) {
    %39 = llvm.mlir.constant(dense<[0, 1, 2, 3, 4, 5, 6, 7]> : vector<8xi64>) : vector<8xi64>
    %40 = llvm.mlir.constant(-7046029254386353131) : i64
    %41 = llvm.mlir.poison : vector<1xi64>
    %42 = llvm.mlir.constant(0) : i64
    %43 = llvm.insertelement %40, %41[%42 : i64] : vector<1xi64>
    %44 = llvm.shufflevector %43, %43 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %45 = llvm.insertelement %37, %41[%42 : i64] : vector<1xi64>
    %46 = llvm.shufflevector %45, %45 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %47 = llvm.mlir.constant(30) : i64
    %48 = llvm.insertelement %47, %41[%42 : i64] : vector<1xi64>
    %49 = llvm.shufflevector %48, %48 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %50 = llvm.mlir.constant(-4658895280553007687) : i64
    %51 = llvm.insertelement %50, %41[%42 : i64] : vector<1xi64>
    %52 = llvm.shufflevector %51, %51 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %53 = llvm.mlir.constant(27) : i64
    %54 = llvm.insertelement %53, %41[%42 : i64] : vector<1xi64>
    %55 = llvm.shufflevector %54, %54 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %56 = llvm.mlir.constant(-7723592293110705685) : i64
    %57 = llvm.insertelement %56, %41[%42 : i64] : vector<1xi64>
    %58 = llvm.shufflevector %57, %57 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %59 = llvm.mlir.constant(31) : i64
    %60 = llvm.insertelement %59, %41[%42 : i64] : vector<1xi64>
    %61 = llvm.shufflevector %60, %60 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %62 = llvm.mlir.constant(41) : i64
    %63 = llvm.insertelement %62, %41[%42 : i64] : vector<1xi64>
    %64 = llvm.shufflevector %63, %63 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %65 = llvm.mlir.constant(5.000000e-01 : f32) : f32
    %66 = llvm.mlir.poison : vector<1xf32>
    %67 = llvm.insertelement %65, %66[%42 : i64] : vector<1xf32>
    %68 = llvm.shufflevector %67, %67 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %69 = llvm.mlir.constant(1.1920929e-07 : f32) : f32
    %70 = llvm.insertelement %69, %66[%42 : i64] : vector<1xf32>
    %71 = llvm.shufflevector %70, %70 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %72 = llvm.mlir.constant(4.000000e+00 : f32) : f32
    %73 = llvm.insertelement %72, %66[%42 : i64] : vector<1xf32>
    %74 = llvm.shufflevector %73, %73 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %75 = llvm.mlir.constant(2.000000e+00 : f32) : f32
    %76 = llvm.insertelement %75, %66[%42 : i64] : vector<1xf32>
    %77 = llvm.shufflevector %76, %76 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %78 = llvm.mlir.constant(250) : i64
    %79 = llvm.mlir.constant(1) : i64
    %80 = llvm.mlir.constant(8) : i64
    llvm.br ^bb1(%42 : i64)
  ^bb1(%81: i64):
    %82 = llvm.mul %81, %80 : i64
    %83 = llvm.insertelement %82, %41[%42 : i64] : vector<1xi64>
    %84 = llvm.shufflevector %83, %83 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %85 = llvm.add %39, %84 : vector<8xi64>
    %86 = llvm.mul %85, %44 : vector<8xi64>
    %87 = llvm.add %46, %86 : vector<8xi64>
    %88 = llvm.lshr %87, %49 : vector<8xi64>
    %89 = llvm.xor %87, %88 : vector<8xi64>
    %90 = llvm.mul %89, %52 : vector<8xi64>
    %91 = llvm.lshr %90, %55 : vector<8xi64>
    %92 = llvm.xor %90, %91 : vector<8xi64>
    %93 = llvm.mul %92, %58 : vector<8xi64>
    %94 = llvm.lshr %93, %61 : vector<8xi64>
    %95 = llvm.xor %93, %94 : vector<8xi64>
    %96 = llvm.lshr %95, %64 : vector<8xi64>
    %97 = llvm.trunc %96 : vector<8xi64> to vector<8xi32>
    %98 = llvm.sitofp %97 : vector<8xi32> to vector<8xf32>
    %99 = llvm.fadd %98, %68 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %100 = llvm.fmul %99, %71 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %101 = llvm.fmul %74, %100 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %102 = llvm.fadd %77, %101 {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
    %103 = llvm.getelementptr %38[%82] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %102, %103 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %104 = llvm.add %81, %79 : i64
    %105 = llvm.icmp "slt" %104, %78 : i64
    llvm.cond_br %105, ^bb1(%104 : i64), ^bb2
  ^bb2:
    llvm.return
  }
  llvm.func @elementwise_1(%106: !llvm.ptr, %107: !llvm.ptr, %108: !llvm.ptr, %109: !llvm.ptr, %110: i64, %111: !llvm.ptr) {
    %112 = llvm.mlir.constant(dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]> : vector<16xi64>) : vector<16xi64>
    %113 = llvm.mlir.constant(-7046029254386353131) : i64
    %114 = llvm.mlir.poison : vector<1xi64>
    %115 = llvm.mlir.constant(0) : i64
    %116 = llvm.insertelement %113, %114[%115 : i64] : vector<1xi64>
    %117 = llvm.shufflevector %116, %116 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %118 = llvm.insertelement %110, %114[%115 : i64] : vector<1xi64>
    %119 = llvm.shufflevector %118, %118 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %120 = llvm.mlir.constant(30) : i64
    %121 = llvm.insertelement %120, %114[%115 : i64] : vector<1xi64>
    %122 = llvm.shufflevector %121, %121 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %123 = llvm.mlir.constant(-4658895280553007687) : i64
    %124 = llvm.insertelement %123, %114[%115 : i64] : vector<1xi64>
    %125 = llvm.shufflevector %124, %124 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %126 = llvm.mlir.constant(27) : i64
    %127 = llvm.insertelement %126, %114[%115 : i64] : vector<1xi64>
    %128 = llvm.shufflevector %127, %127 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %129 = llvm.mlir.constant(-7723592293110705685) : i64
    %130 = llvm.insertelement %129, %114[%115 : i64] : vector<1xi64>
    %131 = llvm.shufflevector %130, %130 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %132 = llvm.mlir.constant(31) : i64
    %133 = llvm.insertelement %132, %114[%115 : i64] : vector<1xi64>
    %134 = llvm.shufflevector %133, %133 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %135 = llvm.mlir.constant(41) : i64
    %136 = llvm.insertelement %135, %114[%115 : i64] : vector<1xi64>
    %137 = llvm.shufflevector %136, %136 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %138 = llvm.mlir.constant(5.000000e-01 : f32) : f32
    %139 = llvm.mlir.poison : vector<1xf32>
    %140 = llvm.insertelement %138, %139[%115 : i64] : vector<1xf32>
    %141 = llvm.shufflevector %140, %140 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %142 = llvm.mlir.constant(1.1920929e-07 : f32) : f32
    %143 = llvm.insertelement %142, %139[%115 : i64] : vector<1xf32>
    %144 = llvm.shufflevector %143, %143 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %145 = llvm.mlir.constant(-2.000000e+00 : f32) : f32
    %146 = llvm.insertelement %145, %139[%115 : i64] : vector<1xf32>
    %147 = llvm.shufflevector %146, %146 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %148 = llvm.mlir.constant(3.000000e+00 : f32) : f32
    %149 = llvm.insertelement %148, %139[%115 : i64] : vector<1xf32>
    %150 = llvm.shufflevector %149, %149 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %151 = llvm.mlir.constant(6.28318548 : f32) : f32
    %152 = llvm.insertelement %151, %139[%115 : i64] : vector<1xf32>
    %153 = llvm.shufflevector %152, %152 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %154 = llvm.mlir.constant(1.000000e+00 : f32) : f32
    %155 = llvm.insertelement %154, %139[%115 : i64] : vector<1xf32>
    %156 = llvm.shufflevector %155, %155 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %157 = llvm.mlir.constant(125) : i64
    %158 = llvm.mlir.constant(1) : i64
    %159 = llvm.mlir.constant(16) : i64
    %160 = llvm.mlir.constant(dense<0x4B000000> : vector<16xf32>) : vector<16xf32>
    %161 = llvm.mlir.constant(dense<1.17549435e-38> : vector<16xf32>) : vector<16xf32>
    %162 = llvm.mlir.constant(dense<1060439283> : vector<16xi32>) : vector<16xi32>
    %163 = llvm.mlir.constant(dense<23> : vector<16xi32>) : vector<16xi32>
    %164 = llvm.mlir.constant(dense<2.300000e+01> : vector<16xf32>) : vector<16xf32>
    %165 = llvm.mlir.constant(dense<8388607> : vector<16xi32>) : vector<16xi32>
    %166 = llvm.mlir.constant(dense<1.000000e+00> : vector<16xf32>) : vector<16xf32>
    %167 = llvm.mlir.constant(dense<0.222222224> : vector<16xf32>) : vector<16xf32>
    %168 = llvm.mlir.constant(dense<0.285714298> : vector<16xf32>) : vector<16xf32>
    %169 = llvm.mlir.constant(dense<4.000000e-01> : vector<16xf32>) : vector<16xf32>
    %170 = llvm.mlir.constant(dense<0.666666687> : vector<16xf32>) : vector<16xf32>
    %171 = llvm.mlir.constant(dense<2.000000e+00> : vector<16xf32>) : vector<16xf32>
    %172 = llvm.mlir.constant(dense<0.693147182> : vector<16xf32>) : vector<16xf32>
    %173 = llvm.mlir.constant(dense<0.000000e+00> : vector<16xf32>) : vector<16xf32>
    %174 = llvm.mlir.constant(dense<0xFF800000> : vector<16xf32>) : vector<16xf32>
    %175 = llvm.mlir.constant(dense<0x7FC00000> : vector<16xf32>) : vector<16xf32>
    %176 = llvm.mlir.constant(dense<0x7F800000> : vector<16xf32>) : vector<16xf32>
    %177 = llvm.mlir.constant(2000) : i64
    %178 = llvm.mlir.constant(dense<0.318309873> : vector<16xf32>) : vector<16xf32>
    %179 = llvm.mlir.constant(dense<5.000000e-01> : vector<16xf32>) : vector<16xf32>
    %180 = llvm.mlir.constant(dense<0x4B400000> : vector<16xf32>) : vector<16xf32>
    %181 = llvm.mlir.constant(dense<3.1415926534682512> : vector<16xf64>) : vector<16xf64>
    %182 = llvm.mlir.constant(dense<1.2154201013012384e-10> : vector<16xf64>) : vector<16xf64>
    %183 = llvm.mlir.constant(dense<1.60590444e-10> : vector<16xf32>) : vector<16xf32>
    %184 = llvm.mlir.constant(dense<-2.50521079e-08> : vector<16xf32>) : vector<16xf32>
    %185 = llvm.mlir.constant(dense<2.75573188e-06> : vector<16xf32>) : vector<16xf32>
    %186 = llvm.mlir.constant(dense<-0.000198412701> : vector<16xf32>) : vector<16xf32>
    %187 = llvm.mlir.constant(dense<0.00833333377> : vector<16xf32>) : vector<16xf32>
    %188 = llvm.mlir.constant(dense<-0.166666672> : vector<16xf32>) : vector<16xf32>
    %189 = llvm.mlir.constant(dense<31> : vector<16xi32>) : vector<16xi32>
    %190 = llvm.mlir.constant(dense<0x49800000> : vector<16xf32>) : vector<16xf32>
    llvm.br ^bb1(%115 : i64)
  ^bb1(%191: i64):
    %192 = llvm.mul %191, %159 : i64
    %193 = llvm.insertelement %192, %114[%115 : i64] : vector<1xi64>
    %194 = llvm.shufflevector %193, %193 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %195 = llvm.add %112, %194 : vector<16xi64>
    %196 = llvm.mul %195, %117 : vector<16xi64>
    %197 = llvm.add %119, %196 : vector<16xi64>
    %198 = llvm.lshr %197, %122 : vector<16xi64>
    %199 = llvm.xor %197, %198 : vector<16xi64>
    %200 = llvm.mul %199, %125 : vector<16xi64>
    %201 = llvm.lshr %200, %128 : vector<16xi64>
    %202 = llvm.xor %200, %201 : vector<16xi64>
    %203 = llvm.mul %202, %131 : vector<16xi64>
    %204 = llvm.lshr %203, %134 : vector<16xi64>
    %205 = llvm.xor %203, %204 : vector<16xi64>
    %206 = llvm.lshr %205, %137 : vector<16xi64>
    %207 = llvm.trunc %206 : vector<16xi64> to vector<16xi32>
    %208 = llvm.sitofp %207 : vector<16xi32> to vector<16xf32>
    %209 = llvm.fadd %208, %141 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %210 = llvm.fmul %209, %144 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %211 = llvm.fmul %210, %160 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %212 = llvm.fcmp "olt" %210, %161 : vector<16xf32>
    %213 = llvm.select %212, %211, %210 : vector<16xi1>, vector<16xf32>
    %214 = llvm.bitcast %213 : vector<16xf32> to vector<16xi32>
    %215 = llvm.sub %214, %162 : vector<16xi32>
    %216 = llvm.ashr %215, %163 : vector<16xi32>
    %217 = llvm.sitofp %216 : vector<16xi32> to vector<16xf32>
    %218 = llvm.fsub %217, %164 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %219 = llvm.select %212, %218, %217 : vector<16xi1>, vector<16xf32>
    %220 = llvm.and %215, %165 : vector<16xi32>
    %221 = llvm.add %220, %162 : vector<16xi32>
    %222 = llvm.bitcast %221 : vector<16xi32> to vector<16xf32>
    %223 = llvm.fsub %222, %166 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %224 = llvm.fadd %222, %166 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %225 = llvm.fdiv %223, %224 : vector<16xf32>
    %226 = llvm.fmul %225, %225 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %227 = llvm.fmul %167, %226 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %228 = llvm.fadd %227, %168 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %229 = llvm.fmul %228, %226 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %230 = llvm.fadd %229, %169 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %231 = llvm.fmul %230, %226 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %232 = llvm.fadd %231, %170 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %233 = llvm.fmul %232, %226 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %234 = llvm.fadd %233, %171 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %235 = llvm.fmul %219, %172 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %236 = llvm.fmul %225, %234 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %237 = llvm.fadd %235, %236 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %238 = llvm.fcmp "oeq" %210, %173 : vector<16xf32>
    %239 = llvm.select %238, %174, %237 : vector<16xi1>, vector<16xf32>
    %240 = llvm.fcmp "ult" %210, %173 : vector<16xf32>
    %241 = llvm.select %240, %175, %239 : vector<16xi1>, vector<16xf32>
    %242 = llvm.fcmp "oeq" %210, %176 : vector<16xf32>
    %243 = llvm.select %242, %176, %241 : vector<16xi1>, vector<16xf32>
    %244 = llvm.fmul %147, %243 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %245 = llvm.call_intrinsic "llvm.sqrt"(%244) : (vector<16xf32>) -> vector<16xf32>
    %246 = llvm.fmul %150, %245 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %247 = llvm.add %192, %177 : i64
    %248 = llvm.insertelement %247, %114[%115 : i64] : vector<1xi64>
    %249 = llvm.shufflevector %248, %248 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : vector<1xi64>
    %250 = llvm.add %112, %249 : vector<16xi64>
    %251 = llvm.mul %250, %117 : vector<16xi64>
    %252 = llvm.add %119, %251 : vector<16xi64>
    %253 = llvm.lshr %252, %122 : vector<16xi64>
    %254 = llvm.xor %252, %253 : vector<16xi64>
    %255 = llvm.mul %254, %125 : vector<16xi64>
    %256 = llvm.lshr %255, %128 : vector<16xi64>
    %257 = llvm.xor %255, %256 : vector<16xi64>
    %258 = llvm.mul %257, %131 : vector<16xi64>
    %259 = llvm.lshr %258, %134 : vector<16xi64>
    %260 = llvm.xor %258, %259 : vector<16xi64>
    %261 = llvm.lshr %260, %137 : vector<16xi64>
    %262 = llvm.trunc %261 : vector<16xi64> to vector<16xi32>
    %263 = llvm.sitofp %262 : vector<16xi32> to vector<16xf32>
    %264 = llvm.fadd %263, %141 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %265 = llvm.fmul %264, %144 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %266 = llvm.fmul %153, %265 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %267 = llvm.fpext %266 : vector<16xf32> to vector<16xf64>
    %268 = llvm.fmul %266, %178 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %269 = llvm.fadd %268, %179 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %270 = llvm.fadd %269, %180 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %271 = llvm.fsub %270, %180 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %272 = llvm.fsub %271, %179 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %273 = llvm.fpext %272 : vector<16xf32> to vector<16xf64>
    %274 = llvm.fmul %273, %181 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf64>
    %275 = llvm.fsub %267, %274 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf64>
    %276 = llvm.fmul %273, %182 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf64>
    %277 = llvm.fsub %275, %276 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf64>
    %278 = llvm.fptrunc %277 : vector<16xf64> to vector<16xf32>
    %279 = llvm.fmul %278, %278 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %280 = llvm.fmul %183, %279 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %281 = llvm.fadd %280, %184 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %282 = llvm.fmul %281, %279 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %283 = llvm.fadd %282, %185 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %284 = llvm.fmul %283, %279 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %285 = llvm.fadd %284, %186 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %286 = llvm.fmul %285, %279 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %287 = llvm.fadd %286, %187 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %288 = llvm.fmul %287, %279 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %289 = llvm.fadd %288, %188 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %290 = llvm.fmul %289, %279 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %291 = llvm.fadd %290, %166 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %292 = llvm.fmul %278, %291 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %293 = llvm.bitcast %292 : vector<16xf32> to vector<16xi32>
    %294 = llvm.bitcast %270 : vector<16xf32> to vector<16xi32>
    %295 = llvm.shl %294, %189 : vector<16xi32>
    %296 = llvm.xor %293, %295 : vector<16xi32>
    %297 = llvm.bitcast %296 : vector<16xi32> to vector<16xf32>
    %298 = llvm.call_intrinsic "llvm.fabs"(%266) : (vector<16xf32>) -> vector<16xf32>
    %299 = llvm.fcmp "ogt" %298, %190 : vector<16xf32>
    %300 = llvm.call_intrinsic "llvm.vector.reduce.or"(%299) : (vector<16xi1>) -> i1
    %301 = llvm.call_intrinsic "llvm.cos"(%266) : (vector<16xf32>) -> vector<16xf32>
    %302 = llvm.select %299, %301, %297 : vector<16xi1>, vector<16xf32>
    llvm.cond_br %300, ^bb2, ^bb3
  ^bb2:
    llvm.br ^bb4(%302 : vector<16xf32>)
  ^bb3:
    llvm.br ^bb4(%297 : vector<16xf32>)
  ^bb4(%303: vector<16xf32>):
    %304 = llvm.fmul %246, %303 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %305 = llvm.fadd %156, %304 {fastmathFlags = #llvm.fastmath<contract>} : vector<16xf32>
    %306 = llvm.getelementptr %111[%192] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %305, %306 {alignment = 4 : i64} : vector<16xf32>, !llvm.ptr
    %307 = llvm.add %191, %158 : i64
    %308 = llvm.icmp "slt" %307, %157 : i64
    llvm.cond_br %308, ^bb1(%307 : i64), ^bb5
  ^bb5:
    llvm.return
  }
  llvm.func @glow_run(%309: !llvm.ptr, %310: !llvm.ptr, %311: !llvm.ptr, %312: !llvm.ptr, %313: !llvm.ptr, %314: !llvm.ptr) -> i32 {
    %315 = llvm.load %314 : !llvm.ptr -> !llvm.ptr
    %316 = llvm.getelementptr %314[2] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    %317 = llvm.load %316 : !llvm.ptr -> !llvm.ptr
    llvm.call @main_graph(%309, %310, %311, %312, %315, %317) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    %318 = llvm.mlir.constant(0 : i32) : i32
    llvm.return %318 : i32
  }
}
