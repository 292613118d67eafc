builtin.module attributes {glow.version = 1 : i64, glow.interface = {inputs = [{name = "x", type = "float32", shape = [1 : i64, 3 : i64, 6 : i64, 6 : i64]}], outputs = [{name = "y", type = "float32", shape = [1 : i64, 5 : i64]}]}, glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.memory = {constants = 2560 : i64, state = 0 : i64, scratch = 512 : i64, contents = [{memory = "constants", offset = 0 : i64, value = dense_resource<w> : tensor<1x3x3x3x4xf32>}, {memory = "constants", offset = 448 : i64, value = dense<[-0.675042331, 0.11591088, -0.174492255, 0.0327839106]> : tensor<4xf32>}, {memory = "constants", offset = 512 : i64, value = dense_resource<m> : tensor<1x64x8xf32>}]}, glow.weights = {file = "network.llvm.mlir.weights", checksum = 2464648474 : i64}} {
  llvm.func @main_graph(%0: !llvm.ptr, %1: !llvm.ptr, %2: !llvm.ptr, %3: !llvm.ptr, %4: !llvm.ptr, %5: !llvm.ptr) {
    %6 = llvm.getelementptr %1[448] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.call @contraction(%0, %1, %2, %3, %6, %4, %1, %3) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    %7 = llvm.getelementptr %3[256] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.call @copy(%0, %1, %2, %3, %3, %7) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    %8 = llvm.getelementptr %1[512] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.call @contraction_1(%0, %1, %2, %3, %7, %8, %3) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    %9 = llvm.getelementptr %3[64] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.call @reduction(%0, %1, %2, %3, %3, %9) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    %10 = llvm.getelementptr %3[128] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.call @elementwise(%0, %1, %2, %3, %3, %9, %10) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    llvm.call @reduction_1(%0, %1, %2, %3, %10, %3) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    llvm.call @elementwise_1(%0, %1, %2, %3, %10, %3, %5) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    llvm.return
  }
  llvm.func @contraction(%11: !llvm.ptr, %12: !llvm.ptr, %13: !llvm.ptr, %14: !llvm.ptr, %15: !llvm.ptr, %16: !llvm.ptr, %17: !llvm.ptr, %18: !llvm.ptr) {
    %19 = llvm.mlir.constant(0.000000e+00 : f32) : f32
    %20 = llvm.mlir.poison : vector<1xf32>
    %21 = llvm.mlir.constant(0) : i64
    %22 = llvm.insertelement %19, %20[%21 : i64] : vector<1xf32>
    %23 = llvm.shufflevector %22, %22 [0, 0, 0, 0] : vector<1xf32>
    %24 = llvm.mlir.constant(2) : i64
    %25 = llvm.mlir.constant(1) : i64
    %26 = llvm.mlir.constant(3) : i64
    %27 = llvm.mlir.constant(12) : i64
    %28 = llvm.mlir.constant(6) : i64
    %29 = llvm.mlir.constant(36) : i64
    %30 = llvm.mlir.constant(32) : i64
    llvm.br ^bb1(%21 : i64)
  ^bb1(%31: i64):
    %32 = llvm.load %15 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %33 = llvm.mul %31, %27 : i64
    %34 = llvm.getelementptr %16[%33] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.br ^bb2(%21, %32, %32, %32, %32, %32, %32, %32, %32 : i64, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>)
  ^bb2(%35: i64, %36: vector<4xf32>, %37: vector<4xf32>, %38: vector<4xf32>, %39: vector<4xf32>, %40: vector<4xf32>, %41: vector<4xf32>, %42: vector<4xf32>, %43: vector<4xf32>):
    %44 = llvm.mul %35, %28 : i64
    %45 = llvm.getelementptr %34[%44] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %46 = llvm.mul %35, %29 : i64
    %47 = llvm.getelementptr %17[%46] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.br ^bb3(%21, %36, %37, %38, %39, %40, %41, %42, %43 : i64, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>)
  ^bb3(%48: i64, %49: vector<4xf32>, %50: vector<4xf32>, %51: vector<4xf32>, %52: vector<4xf32>, %53: vector<4xf32>, %54: vector<4xf32>, %55: vector<4xf32>, %56: vector<4xf32>):
    %57 = llvm.getelementptr %45[%48] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %58 = llvm.load %57 : !llvm.ptr -> f32
    %59 = llvm.mul %48, %27 : i64
    %60 = llvm.getelementptr %47[%59] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %61 = llvm.load %60 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %62 = llvm.insertelement %58, %20[%21 : i64] : vector<1xf32>
    %63 = llvm.shufflevector %62, %62 [0, 0, 0, 0] : vector<1xf32>
    %64 = llvm.fmul %63, %61 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %65 = llvm.fadd %49, %64 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %66 = llvm.getelementptr %57[1] : (!llvm.ptr) -> !llvm.ptr, f32
    %67 = llvm.load %66 : !llvm.ptr -> f32
    %68 = llvm.insertelement %67, %20[%21 : i64] : vector<1xf32>
    %69 = llvm.shufflevector %68, %68 [0, 0, 0, 0] : vector<1xf32>
    %70 = llvm.fmul %69, %61 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %71 = llvm.fadd %50, %70 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %72 = llvm.getelementptr %57[2] : (!llvm.ptr) -> !llvm.ptr, f32
    %73 = llvm.load %72 : !llvm.ptr -> f32
    %74 = llvm.insertelement %73, %20[%21 : i64] : vector<1xf32>
    %75 = llvm.shufflevector %74, %74 [0, 0, 0, 0] : vector<1xf32>
    %76 = llvm.fmul %75, %61 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %77 = llvm.fadd %51, %76 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %78 = llvm.getelementptr %57[3] : (!llvm.ptr) -> !llvm.ptr, f32
    %79 = llvm.load %78 : !llvm.ptr -> f32
    %80 = llvm.insertelement %79, %20[%21 : i64] : vector<1xf32>
    %81 = llvm.shufflevector %80, %80 [0, 0, 0, 0] : vector<1xf32>
    %82 = llvm.fmul %81, %61 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %83 = llvm.fadd %52, %82 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %84 = llvm.getelementptr %57[6] : (!llvm.ptr) -> !llvm.ptr, f32
    %85 = llvm.load %84 : !llvm.ptr -> f32
    %86 = llvm.insertelement %85, %20[%21 : i64] : vector<1xf32>
    %87 = llvm.shufflevector %86, %86 [0, 0, 0, 0] : vector<1xf32>
    %88 = llvm.fmul %87, %61 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %89 = llvm.fadd %53, %88 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %90 = llvm.getelementptr %57[7] : (!llvm.ptr) -> !llvm.ptr, f32
    %91 = llvm.load %90 : !llvm.ptr -> f32
    %92 = llvm.insertelement %91, %20[%21 : i64] : vector<1xf32>
    %93 = llvm.shufflevector %92, %92 [0, 0, 0, 0] : vector<1xf32>
    %94 = llvm.fmul %93, %61 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %95 = llvm.fadd %54, %94 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %96 = llvm.getelementptr %57[8] : (!llvm.ptr) -> !llvm.ptr, f32
    %97 = llvm.load %96 : !llvm.ptr -> f32
    %98 = llvm.insertelement %97, %20[%21 : i64] : vector<1xf32>
    %99 = llvm.shufflevector %98, %98 [0, 0, 0, 0] : vector<1xf32>
    %100 = llvm.fmul %99, %61 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %101 = llvm.fadd %55, %100 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %102 = llvm.getelementptr %57[9] : (!llvm.ptr) -> !llvm.ptr, f32
    %103 = llvm.load %102 : !llvm.ptr -> f32
    %104 = llvm.insertelement %103, %20[%21 : i64] : vector<1xf32>
    %105 = llvm.shufflevector %104, %104 [0, 0, 0, 0] : vector<1xf32>
    %106 = llvm.fmul %105, %61 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %107 = llvm.fadd %56, %106 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %108 = llvm.getelementptr %57[36] : (!llvm.ptr) -> !llvm.ptr, f32
    %109 = llvm.load %108 : !llvm.ptr -> f32
    %110 = llvm.getelementptr %60[4] : (!llvm.ptr) -> !llvm.ptr, f32
    %111 = llvm.load %110 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %112 = llvm.insertelement %109, %20[%21 : i64] : vector<1xf32>
    %113 = llvm.shufflevector %112, %112 [0, 0, 0, 0] : vector<1xf32>
    %114 = llvm.fmul %113, %111 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %115 = llvm.fadd %65, %114 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %116 = llvm.getelementptr %57[37] : (!llvm.ptr) -> !llvm.ptr, f32
    %117 = llvm.load %116 : !llvm.ptr -> f32
    %118 = llvm.insertelement %117, %20[%21 : i64] : vector<1xf32>
    %119 = llvm.shufflevector %118, %118 [0, 0, 0, 0] : vector<1xf32>
    %120 = llvm.fmul %119, %111 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %121 = llvm.fadd %71, %120 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %122 = llvm.getelementptr %57[38] : (!llvm.ptr) -> !llvm.ptr, f32
    %123 = llvm.load %122 : !llvm.ptr -> f32
    %124 = llvm.insertelement %123, %20[%21 : i64] : vector<1xf32>
    %125 = llvm.shufflevector %124, %124 [0, 0, 0, 0] : vector<1xf32>
    %126 = llvm.fmul %125, %111 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %127 = llvm.fadd %77, %126 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %128 = llvm.getelementptr %57[39] : (!llvm.ptr) -> !llvm.ptr, f32
    %129 = llvm.load %128 : !llvm.ptr -> f32
    %130 = llvm.insertelement %129, %20[%21 : i64] : vector<1xf32>
    %131 = llvm.shufflevector %130, %130 [0, 0, 0, 0] : vector<1xf32>
    %132 = llvm.fmul %131, %111 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %133 = llvm.fadd %83, %132 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %134 = llvm.getelementptr %57[42] : (!llvm.ptr) -> !llvm.ptr, f32
    %135 = llvm.load %134 : !llvm.ptr -> f32
    %136 = llvm.insertelement %135, %20[%21 : i64] : vector<1xf32>
    %137 = llvm.shufflevector %136, %136 [0, 0, 0, 0] : vector<1xf32>
    %138 = llvm.fmul %137, %111 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %139 = llvm.fadd %89, %138 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %140 = llvm.getelementptr %57[43] : (!llvm.ptr) -> !llvm.ptr, f32
    %141 = llvm.load %140 : !llvm.ptr -> f32
    %142 = llvm.insertelement %141, %20[%21 : i64] : vector<1xf32>
    %143 = llvm.shufflevector %142, %142 [0, 0, 0, 0] : vector<1xf32>
    %144 = llvm.fmul %143, %111 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %145 = llvm.fadd %95, %144 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %146 = llvm.getelementptr %57[44] : (!llvm.ptr) -> !llvm.ptr, f32
    %147 = llvm.load %146 : !llvm.ptr -> f32
    %148 = llvm.insertelement %147, %20[%21 : i64] : vector<1xf32>
    %149 = llvm.shufflevector %148, %148 [0, 0, 0, 0] : vector<1xf32>
    %150 = llvm.fmul %149, %111 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %151 = llvm.fadd %101, %150 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %152 = llvm.getelementptr %57[45] : (!llvm.ptr) -> !llvm.ptr, f32
    %153 = llvm.load %152 : !llvm.ptr -> f32
    %154 = llvm.insertelement %153, %20[%21 : i64] : vector<1xf32>
    %155 = llvm.shufflevector %154, %154 [0, 0, 0, 0] : vector<1xf32>
    %156 = llvm.fmul %155, %111 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %157 = llvm.fadd %107, %156 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %158 = llvm.getelementptr %57[72] : (!llvm.ptr) -> !llvm.ptr, f32
    %159 = llvm.load %158 : !llvm.ptr -> f32
    %160 = llvm.getelementptr %60[8] : (!llvm.ptr) -> !llvm.ptr, f32
    %161 = llvm.load %160 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %162 = llvm.insertelement %159, %20[%21 : i64] : vector<1xf32>
    %163 = llvm.shufflevector %162, %162 [0, 0, 0, 0] : vector<1xf32>
    %164 = llvm.fmul %163, %161 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %165 = llvm.fadd %115, %164 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %166 = llvm.getelementptr %57[73] : (!llvm.ptr) -> !llvm.ptr, f32
    %167 = llvm.load %166 : !llvm.ptr -> f32
    %168 = llvm.insertelement %167, %20[%21 : i64] : vector<1xf32>
    %169 = llvm.shufflevector %168, %168 [0, 0, 0, 0] : vector<1xf32>
    %170 = llvm.fmul %169, %161 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %171 = llvm.fadd %121, %170 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %172 = llvm.getelementptr %57[74] : (!llvm.ptr) -> !llvm.ptr, f32
    %173 = llvm.load %172 : !llvm.ptr -> f32
    %174 = llvm.insertelement %173, %20[%21 : i64] : vector<1xf32>
    %175 = llvm.shufflevector %174, %174 [0, 0, 0, 0] : vector<1xf32>
    %176 = llvm.fmul %175, %161 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %177 = llvm.fadd %127, %176 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %178 = llvm.getelementptr %57[75] : (!llvm.ptr) -> !llvm.ptr, f32
    %179 = llvm.load %178 : !llvm.ptr -> f32
    %180 = llvm.insertelement %179, %20[%21 : i64] : vector<1xf32>
    %181 = llvm.shufflevector %180, %180 [0, 0, 0, 0] : vector<1xf32>
    %182 = llvm.fmul %181, %161 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %183 = llvm.fadd %133, %182 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %184 = llvm.getelementptr %57[78] : (!llvm.ptr) -> !llvm.ptr, f32
    %185 = llvm.load %184 : !llvm.ptr -> f32
    %186 = llvm.insertelement %185, %20[%21 : i64] : vector<1xf32>
    %187 = llvm.shufflevector %186, %186 [0, 0, 0, 0] : vector<1xf32>
    %188 = llvm.fmul %187, %161 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %189 = llvm.fadd %139, %188 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %190 = llvm.getelementptr %57[79] : (!llvm.ptr) -> !llvm.ptr, f32
    %191 = llvm.load %190 : !llvm.ptr -> f32
    %192 = llvm.insertelement %191, %20[%21 : i64] : vector<1xf32>
    %193 = llvm.shufflevector %192, %192 [0, 0, 0, 0] : vector<1xf32>
    %194 = llvm.fmul %193, %161 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %195 = llvm.fadd %145, %194 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %196 = llvm.getelementptr %57[80] : (!llvm.ptr) -> !llvm.ptr, f32
    %197 = llvm.load %196 : !llvm.ptr -> f32
    %198 = llvm.insertelement %197, %20[%21 : i64] : vector<1xf32>
    %199 = llvm.shufflevector %198, %198 [0, 0, 0, 0] : vector<1xf32>
    %200 = llvm.fmul %199, %161 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %201 = llvm.fadd %151, %200 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %202 = llvm.getelementptr %57[81] : (!llvm.ptr) -> !llvm.ptr, f32
    %203 = llvm.load %202 : !llvm.ptr -> f32
    %204 = llvm.insertelement %203, %20[%21 : i64] : vector<1xf32>
    %205 = llvm.shufflevector %204, %204 [0, 0, 0, 0] : vector<1xf32>
    %206 = llvm.fmul %205, %161 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %207 = llvm.fadd %157, %206 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %208 = llvm.add %48, %25 : i64
    %209 = llvm.icmp "slt" %208, %26 : i64
    llvm.cond_br %209, ^bb3(%208, %165, %171, %177, %183, %189, %195, %201, %207 : i64, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>), ^bb4(%165, %171, %177, %183, %189, %195, %201, %207 : vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>)
  ^bb4(%210: vector<4xf32>, %211: vector<4xf32>, %212: vector<4xf32>, %213: vector<4xf32>, %214: vector<4xf32>, %215: vector<4xf32>, %216: vector<4xf32>, %217: vector<4xf32>):
    %218 = llvm.add %35, %25 : i64
    %219 = llvm.icmp "slt" %218, %26 : i64
    llvm.cond_br %219, ^bb2(%218, %210, %211, %212, %213, %214, %215, %216, %217 : i64, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>), ^bb5(%210, %211, %212, %213, %214, %215, %216, %217 : vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>)
  ^bb5(%220: vector<4xf32>, %221: vector<4xf32>, %222: vector<4xf32>, %223: vector<4xf32>, %224: vector<4xf32>, %225: vector<4xf32>, %226: vector<4xf32>, %227: vector<4xf32>):
    %228 = llvm.fcmp "olt" %220, %23 : vector<4xf32>
    %229 = llvm.select %228, %23, %220 : vector<4xi1>, vector<4xf32>
    %230 = llvm.fcmp "olt" %221, %23 : vector<4xf32>
    %231 = llvm.select %230, %23, %221 : vector<4xi1>, vector<4xf32>
    %232 = llvm.fcmp "olt" %222, %23 : vector<4xf32>
    %233 = llvm.select %232, %23, %222 : vector<4xi1>, vector<4xf32>
    %234 = llvm.fcmp "olt" %223, %23 : vector<4xf32>
    %235 = llvm.select %234, %23, %223 : vector<4xi1>, vector<4xf32>
    %236 = llvm.fcmp "olt" %224, %23 : vector<4xf32>
    %237 = llvm.select %236, %23, %224 : vector<4xi1>, vector<4xf32>
    %238 = llvm.fcmp "olt" %225, %23 : vector<4xf32>
    %239 = llvm.select %238, %23, %225 : vector<4xi1>, vector<4xf32>
    %240 = llvm.fcmp "olt" %226, %23 : vector<4xf32>
    %241 = llvm.select %240, %23, %226 : vector<4xi1>, vector<4xf32>
    %242 = llvm.fcmp "olt" %227, %23 : vector<4xf32>
    %243 = llvm.select %242, %23, %227 : vector<4xi1>, vector<4xf32>
    %244 = llvm.mul %31, %30 : i64
    %245 = llvm.getelementptr %18[%244] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %229, %245 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %246 = llvm.getelementptr %245[4] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %231, %246 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %247 = llvm.getelementptr %245[8] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %233, %247 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %248 = llvm.getelementptr %245[12] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %235, %248 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %249 = llvm.getelementptr %245[16] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %237, %249 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %250 = llvm.getelementptr %245[20] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %239, %250 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %251 = llvm.getelementptr %245[24] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %241, %251 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %252 = llvm.getelementptr %245[28] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %243, %252 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %253 = llvm.add %31, %25 : i64
    %254 = llvm.icmp "slt" %253, %24 : i64
    llvm.cond_br %254, ^bb1(%253 : i64), ^bb6
  ^bb6:
    llvm.return
  }
  llvm.func @copy(%255: !llvm.ptr, %256: !llvm.ptr, %257: !llvm.ptr, %258: !llvm.ptr, %259: !llvm.ptr, %260: !llvm.ptr) {
    %261 = llvm.mlir.constant(0) : i64
    %262 = llvm.mlir.constant(4) : i64
    %263 = llvm.mlir.constant(1) : i64
    %264 = llvm.mlir.constant(16) : i64
    llvm.br ^bb1(%261 : i64)
  ^bb1(%265: i64):
    %266 = llvm.mul %265, %264 : i64
    %267 = llvm.getelementptr %259[%266] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %268 = llvm.load %267 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %269 = llvm.getelementptr %267[4] : (!llvm.ptr) -> !llvm.ptr, f32
    %270 = llvm.load %269 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %271 = llvm.getelementptr %267[8] : (!llvm.ptr) -> !llvm.ptr, f32
    %272 = llvm.load %271 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %273 = llvm.getelementptr %267[12] : (!llvm.ptr) -> !llvm.ptr, f32
    %274 = llvm.load %273 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %275 = llvm.shufflevector %268, %268 [0, 1, 2, 3] : vector<4xf32>
    %276 = llvm.shufflevector %270, %270 [0, 1, 2, 3] : vector<4xf32>
    %277 = llvm.shufflevector %275, %276 [0, 4, 2, 6] : vector<4xf32>
    %278 = llvm.shufflevector %275, %276 [1, 5, 3, 7] : vector<4xf32>
    %279 = llvm.shufflevector %272, %272 [0, 1, 2, 3] : vector<4xf32>
    %280 = llvm.shufflevector %274, %274 [0, 1, 2, 3] : vector<4xf32>
    %281 = llvm.shufflevector %279, %280 [0, 4, 2, 6] : vector<4xf32>
    %282 = llvm.shufflevector %279, %280 [1, 5, 3, 7] : vector<4xf32>
    %283 = llvm.shufflevector %277, %277 [0, 1, 2, 3] : vector<4xf32>
    %284 = llvm.shufflevector %281, %281 [0, 1, 2, 3] : vector<4xf32>
    %285 = llvm.shufflevector %283, %284 [0, 1, 4, 5] : vector<4xf32>
    %286 = llvm.shufflevector %278, %278 [0, 1, 2, 3] : vector<4xf32>
    %287 = llvm.shufflevector %282, %282 [0, 1, 2, 3] : vector<4xf32>
    %288 = llvm.shufflevector %286, %287 [0, 1, 4, 5] : vector<4xf32>
    %289 = llvm.shufflevector %283, %284 [2, 3, 6, 7] : vector<4xf32>
    %290 = llvm.shufflevector %286, %287 [2, 3, 6, 7] : vector<4xf32>
    %291 = llvm.mul %265, %262 : i64
    %292 = llvm.getelementptr %260[%291] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %285, %292 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %293 = llvm.getelementptr %292[16] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %288, %293 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %294 = llvm.getelementptr %292[32] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %289, %294 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %295 = llvm.getelementptr %292[48] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %290, %295 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %296 = llvm.add %265, %263 : i64
    %297 = llvm.icmp "slt" %296, %262 : i64
    llvm.cond_br %297, ^bb1(%296 : i64), ^bb2
  ^bb2:
    llvm.return
  }
  llvm.func @contraction_1(%298: !llvm.ptr, %299: !llvm.ptr, %300: !llvm.ptr, %301: !llvm.ptr, %302: !llvm.ptr, %303: !llvm.ptr, %304: !llvm.ptr) {
    %305 = llvm.mlir.constant(0.000000e+00 : f32) : f32
    %306 = llvm.mlir.poison : vector<1xf32>
    %307 = llvm.mlir.constant(0) : i64
    %308 = llvm.insertelement %305, %306[%307 : i64] : vector<1xf32>
    %309 = llvm.shufflevector %308, %308 [0, 0, 0, 0] : vector<1xf32>
    %310 = llvm.mlir.constant(64) : i64
    %311 = llvm.mlir.constant(1) : i64
    %312 = llvm.mlir.constant(8) : i64
    llvm.br ^bb1(%307, %309, %305 : i64, vector<4xf32>, f32)
  ^bb1(%313: i64, %314: vector<4xf32>, %315: f32):
    %316 = llvm.getelementptr %302[%313] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %317 = llvm.load %316 : !llvm.ptr -> f32
    %318 = llvm.mul %313, %312 : i64
    %319 = llvm.getelementptr %303[%318] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %320 = llvm.load %319 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %321 = llvm.insertelement %317, %306[%307 : i64] : vector<1xf32>
    %322 = llvm.shufflevector %321, %321 [0, 0, 0, 0] : vector<1xf32>
    %323 = llvm.fmul %322, %320 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %324 = llvm.fadd %314, %323 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %325 = llvm.getelementptr %319[4] : (!llvm.ptr) -> !llvm.ptr, f32
    %326 = llvm.load %325 : !llvm.ptr -> f32
    %327 = llvm.fmul %317, %326 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %328 = llvm.fadd %315, %327 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %329 = llvm.add %313, %311 : i64
    %330 = llvm.icmp "slt" %329, %310 : i64
    llvm.cond_br %330, ^bb1(%329, %324, %328 : i64, vector<4xf32>, f32), ^bb2(%324, %328 : vector<4xf32>, f32)
  ^bb2(%331: vector<4xf32>, %332: f32):
    llvm.store %331, %304 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %333 = llvm.getelementptr %304[4] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %332, %333 : f32, !llvm.ptr
    llvm.return
  }
  llvm.func @reduction(%334: !llvm.ptr, %335: !llvm.ptr, %336: !llvm.ptr, %337: !llvm.ptr, %338: !llvm.ptr, %339: !llvm.ptr) {
    %340 = llvm.mlir.constant(0xff800000 : f32) : f32
    %341 = llvm.mlir.constant(0) : i64
    %342 = llvm.mlir.constant(5) : i64
    %343 = llvm.mlir.constant(1) : i64
    llvm.br ^bb1(%341, %340 : i64, f32)
  ^bb1(%344: i64, %345: f32):
    %346 = llvm.getelementptr %338[%344] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %347 = llvm.load %346 : !llvm.ptr -> f32
    %348 = llvm.call_intrinsic "llvm.maximum"(%345, %347) {fastmathFlags = #llvm.fastmath<nsz>} : (f32, f32) -> f32
    %349 = llvm.add %344, %343 : i64
    %350 = llvm.icmp "slt" %349, %342 : i64
    llvm.cond_br %350, ^bb1(%349, %348 : i64, f32), ^bb2(%348 : f32)
  ^bb2(%351: f32):
    llvm.store %351, %339 : f32, !llvm.ptr
    llvm.return
  }
  llvm.func @elementwise(%352: !llvm.ptr, %353: !llvm.ptr, %354: !llvm.ptr, %355: !llvm.ptr, %356: !llvm.ptr, %357: !llvm.ptr, %358: !llvm.ptr) {
    %359 = llvm.load %356 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %360 = llvm.load %357 : !llvm.ptr -> f32
    %361 = llvm.mlir.poison : vector<1xf32>
    %362 = llvm.mlir.constant(0) : i64
    %363 = llvm.insertelement %360, %361[%362 : i64] : vector<1xf32>
    %364 = llvm.shufflevector %363, %363 [0, 0, 0, 0] : vector<1xf32>
    %365 = llvm.fsub %359, %364 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %366 = llvm.mlir.constant(dense<8.900000e+01> : vector<4xf32>) : vector<4xf32>
    %367 = llvm.fcmp "ogt" %365, %366 : vector<4xf32>
    %368 = llvm.select %367, %366, %365 : vector<4xi1>, vector<4xf32>
    %369 = llvm.mlir.constant(dense<-8.730000e+01> : vector<4xf32>) : vector<4xf32>
    %370 = llvm.fcmp "olt" %365, %369 : vector<4xf32>
    %371 = llvm.select %370, %369, %368 : vector<4xi1>, vector<4xf32>
    %372 = llvm.mlir.constant(dense<1.44269502> : vector<4xf32>) : vector<4xf32>
    %373 = llvm.fmul %371, %372 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %374 = llvm.mlir.constant(dense<0x4B40007E> : vector<4xf32>) : vector<4xf32>
    %375 = llvm.fadd %373, %374 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %376 = llvm.fsub %375, %374 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %377 = llvm.mlir.constant(dense<0.000212194442> : vector<4xf32>) : vector<4xf32>
    %378 = llvm.fmul %376, %377 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %379 = llvm.mlir.constant(dense<-0.693359375> : vector<4xf32>) : vector<4xf32>
    %380 = llvm.fmul %376, %379 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %381 = llvm.fadd %380, %371 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %382 = llvm.fadd %378, %381 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %383 = llvm.bitcast %375 : vector<4xf32> to vector<4xi32>
    %384 = llvm.mlir.constant(dense<23> : vector<4xi32>) : vector<4xi32>
    %385 = llvm.shl %383, %384 : vector<4xi32>
    %386 = llvm.mlir.constant(dense<0.0027628867> : vector<4xf32>) : vector<4xf32>
    %387 = llvm.fmul %386, %382 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %388 = llvm.mlir.constant(dense<0.0167375933> : vector<4xf32>) : vector<4xf32>
    %389 = llvm.fadd %387, %388 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %390 = llvm.fmul %389, %382 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %391 = llvm.mlir.constant(dense<0.0833367929> : vector<4xf32>) : vector<4xf32>
    %392 = llvm.fadd %390, %391 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %393 = llvm.fmul %392, %382 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %394 = llvm.mlir.constant(dense<0.333330393> : vector<4xf32>) : vector<4xf32>
    %395 = llvm.fadd %393, %394 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %396 = llvm.fmul %395, %382 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %397 = llvm.mlir.constant(dense<0.999999881> : vector<4xf32>) : vector<4xf32>
    %398 = llvm.fadd %396, %397 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %399 = llvm.fmul %398, %382 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %400 = llvm.mlir.constant(dense<2.000000e+00> : vector<4xf32>) : vector<4xf32>
    %401 = llvm.fadd %399, %400 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %402 = llvm.fmul %401, %382 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %403 = llvm.fadd %402, %400 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %404 = llvm.bitcast %385 : vector<4xi32> to vector<4xf32>
    %405 = llvm.fmul %403, %404 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %406 = llvm.getelementptr %356[4] : (!llvm.ptr) -> !llvm.ptr, f32
    %407 = llvm.load %406 : !llvm.ptr -> f32
    %408 = llvm.fsub %407, %360 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %409 = llvm.mlir.constant(8.900000e+01 : f32) : f32
    %410 = llvm.fcmp "ogt" %408, %409 : f32
    %411 = llvm.select %410, %409, %408 : i1, f32
    %412 = llvm.mlir.constant(-8.730000e+01 : f32) : f32
    %413 = llvm.fcmp "olt" %408, %412 : f32
    %414 = llvm.select %413, %412, %411 : i1, f32
    %415 = llvm.mlir.constant(1.44269502 : f32) : f32
    %416 = llvm.fmul %414, %415 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %417 = llvm.mlir.constant(0x4B40007E : f32) : f32
    %418 = llvm.fadd %416, %417 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %419 = llvm.fsub %418, %417 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %420 = llvm.mlir.constant(0.000212194442 : f32) : f32
    %421 = llvm.fmul %419, %420 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %422 = llvm.mlir.constant(-0.693359375 : f32) : f32
    %423 = llvm.fmul %419, %422 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %424 = llvm.fadd %423, %414 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %425 = llvm.fadd %421, %424 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %426 = llvm.bitcast %418 : f32 to i32
    %427 = llvm.mlir.constant(23 : i32) : i32
    %428 = llvm.shl %426, %427 : i32
    %429 = llvm.mlir.constant(0.0027628867 : f32) : f32
    %430 = llvm.fmul %429, %425 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %431 = llvm.mlir.constant(0.0167375933 : f32) : f32
    %432 = llvm.fadd %430, %431 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %433 = llvm.fmul %432, %425 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %434 = llvm.mlir.constant(0.0833367929 : f32) : f32
    %435 = llvm.fadd %433, %434 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %436 = llvm.fmul %435, %425 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %437 = llvm.mlir.constant(0.333330393 : f32) : f32
    %438 = llvm.fadd %436, %437 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %439 = llvm.fmul %438, %425 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %440 = llvm.mlir.constant(0.999999881 : f32) : f32
    %441 = llvm.fadd %439, %440 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %442 = llvm.fmul %441, %425 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %443 = llvm.mlir.constant(2.000000e+00 : f32) : f32
    %444 = llvm.fadd %442, %443 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %445 = llvm.fmul %444, %425 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %446 = llvm.fadd %445, %443 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %447 = llvm.bitcast %428 : i32 to f32
    %448 = llvm.fmul %446, %447 {fastmathFlags = #llvm.fastmath<contract>} : f32
    llvm.store %405, %358 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %449 = llvm.getelementptr %358[4] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %448, %449 : f32, !llvm.ptr
    llvm.return
  }
  llvm.func @reduction_1(%450: !llvm.ptr, %451: !llvm.ptr, %452: !llvm.ptr, %453: !llvm.ptr, %454: !llvm.ptr, %455: !llvm.ptr) {
    %456 = llvm.mlir.constant(0.000000e+00 : f32) : f32
    %457 = llvm.mlir.constant(0) : i64
    %458 = llvm.mlir.constant(5) : i64
    %459 = llvm.mlir.constant(1) : i64
    llvm.br ^bb1(%457, %456 : i64, f32)
  ^bb1(%460: i64, %461: f32):
    %462 = llvm.getelementptr %454[%460] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %463 = llvm.load %462 : !llvm.ptr -> f32
    %464 = llvm.fadd %461, %463 {fastmathFlags = #llvm.fastmath<contract>} : f32
    %465 = llvm.add %460, %459 : i64
    %466 = llvm.icmp "slt" %465, %458 : i64
    llvm.cond_br %466, ^bb1(%465, %464 : i64, f32), ^bb2(%464 : f32)
  ^bb2(%467: f32):
    %468 = llvm.mlir.constant(1.000000e+00 : f32) : f32
    %469 = llvm.fdiv %468, %467 : f32
    llvm.store %469, %455 : f32, !llvm.ptr
    llvm.return
  }
  llvm.func @elementwise_1(%470: !llvm.ptr, %471: !llvm.ptr, %472: !llvm.ptr, %473: !llvm.ptr, %474: !llvm.ptr, %475: !llvm.ptr, %476: !llvm.ptr) {
    %477 = llvm.load %474 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %478 = llvm.load %475 : !llvm.ptr -> f32
    %479 = llvm.mlir.poison : vector<1xf32>
    %480 = llvm.mlir.constant(0) : i64
    %481 = llvm.insertelement %478, %479[%480 : i64] : vector<1xf32>
    %482 = llvm.shufflevector %481, %481 [0, 0, 0, 0] : vector<1xf32>
    %483 = llvm.fmul %477, %482 {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
    %484 = llvm.getelementptr %474[4] : (!llvm.ptr) -> !llvm.ptr, f32
    %485 = llvm.load %484 : !llvm.ptr -> f32
    %486 = llvm.fmul %485, %478 {fastmathFlags = #llvm.fastmath<contract>} : f32
    llvm.store %483, %476 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %487 = llvm.getelementptr %476[4] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %486, %487 : f32, !llvm.ptr
    llvm.return
  }
  llvm.func @glow_run(%488: !llvm.ptr, %489: !llvm.ptr, %490: !llvm.ptr, %491: !llvm.ptr, %492: !llvm.ptr, %493: !llvm.ptr) -> i32 {
    %494 = llvm.load %492 : !llvm.ptr -> !llvm.ptr
    %495 = llvm.load %493 : !llvm.ptr -> !llvm.ptr
    llvm.call @main_graph(%488, %489, %490, %491, %494, %495) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    %496 = llvm.mlir.constant(0 : i32) : i32
    llvm.return %496 : i32
  }
}
