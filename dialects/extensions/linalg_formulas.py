"""The subscripts of the named contractions, convolutions and poolings, as in einsum.

In an input, `H` stands for `H * stride + h * dilation`. The loops are in upstream's order: that of the output's letters
and then the last input's, unless another follows a colon.
"""

CONTRACTIONS = {
    "dot": "k,k->",
    "matvec": "mk,k->m",
    "vecmat": "k,kn->n",
    "matmul": "mk,kn->mn",
    "batch_matvec": "bmk,bk->bm",
    "batch_vecmat": "bk,bkn->bn",
    "batch_matmul": "bmk,bkn->bmn",
    "batch_reduce_matmul": "bmk,bkn->mn:bmnk",
    "mmt4d": "mkxz,nkyz->mnxy:mnkxyz",
    "batch_mmt4d": "bmkxz,bnkyz->bmnxy:bmnkxyz",
    "conv_1d": "W,w->W",
    "conv_2d": "HW,hw->HW",
    "conv_3d": "DHW,dhw->DHW",
    "conv_1d_nwc_wcf": "nWc,wcf->nWf",
    "conv_1d_ncw_fcw": "ncW,fcw->nfW",
    "conv_2d_nhwc_hwcf": "nHWc,hwcf->nHWf",
    "conv_2d_nhwc_fhwc": "nHWc,fhwc->nHWf",
    "conv_2d_nchw_fchw": "ncHW,fchw->nfHW",
    "conv_2d_ngchw_fgchw": "ngcHW,fgchw->ngfHW",
    "conv_2d_ngchw_gfchw": "ngcHW,gfchw->ngfHW",
    "conv_2d_nhwgc_gfhwc": "nHWgc,gfhwc->nHWgf",
    "conv_3d_ndhwc_dhwcf": "nDHWc,dhwcf->nDHWf",
    "conv_3d_ncdhw_fcdhw": "ncDHW,fcdhw->nfDHW",
    "depthwise_conv_1d_nwc_wc": "nWc,wc->nWc",
    "depthwise_conv_1d_ncw_cw": "ncW,cw->ncW:nWcw",
    "depthwise_conv_1d_nwc_wcm": "nWc,wcm->nWcm",
    "depthwise_conv_2d_nhwc_hwc": "nHWc,hwc->nHWc",
    "depthwise_conv_2d_nchw_chw": "ncHW,chw->ncHW:nHWchw",
    "depthwise_conv_2d_nhwc_hwcm": "nHWc,hwcm->nHWcm",
    "depthwise_conv_3d_ndhwc_dhwc": "nDHWc,dhwc->nDHWc:nDHWdhwc",
    "depthwise_conv_3d_ncdhw_cdhw": "ncDHW,cdhw->ncDHW:nDHWdhwc",
    "depthwise_conv_3d_ndhwc_dhwcm": "nDHWc,dhwcm->nDHWcm:nDHWmdhwc",
}
QUANTIZED = {
    "quantized_matmul": "matmul",
    "quantized_batch_matmul": "batch_matmul",
    **{f"conv_2d_{x}_q": f"conv_2d_{x}" for x in ("nhwc_hwcf", "nhwc_fhwc", "nchw_fchw", "ngchw_gfchw", "nhwgc_gfhwc")},
    **{f"depthwise_conv_2d_{x}_q": f"depthwise_conv_2d_{x}" for x in ("nhwc_hwc", "nhwc_hwcm")},
    "conv_3d_ndhwc_dhwcf_q": "conv_3d_ndhwc_dhwcf",
}
"""Each is that contraction, with a zero point for either input."""
POOLINGS = {
    "nwc": ("nWc,w->nWc", ("sum", "max", "min", "max_unsigned", "min_unsigned")),
    "ncw": ("ncW,w->ncW", ("sum", "max")),
    "nhwc": ("nHWc,hw->nHWc", ("sum", "max", "min", "max_unsigned", "min_unsigned")),
    "nchw": ("ncHW,hw->ncHW", ("sum", "max")),
    "ndhwc": ("nDHWc,dhw->nDHWc", ("sum", "max", "min")),
}
"""By layout. The second input only gives the window its shape."""
