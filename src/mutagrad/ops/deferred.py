"""The families that load on first use: their functions, Tensor's members, and their names in `xp`.

Written by tools/stubs.py from the declarations. Do not edit.
"""

FAMILIES = {
    "arranging": (
        "atleast_1d atleast_2d atleast_3d column_stack dstack fliplr flipud hstack repeat_interleave roll "
        "rot90 row_stack tile vstack ",
        "fliplr flipud repeat_interleave roll rot90 tile ",
        "repeat_each repeated_indices roll ",
    ),
    "blas": (
        "addbmm addmv addmv_ addr baddbmm cross vdot ",
        "__rmatmul__ addbmm addbmm_ addmv addmv_ addr addr_ baddbmm baddbmm_ cross vdot ",
        "linalg_cross ",
    ),
    "categories": (
        "multinomial ",
        "multinomial ",
        "multinomial ",
    ),
    "combining": (
        "argwhere bincount bucketize count_nonzero histc histogram isin masked_scatter put searchsorted take "
        "take_along_dim unique unique_consecutive ",
        "argwhere bincount count_nonzero histc histogram masked_scatter masked_scatter_ put put_ take "
        "take_along_dim unique unique_consecutive ",
        "bincount different group_prod grouped isin put put_accumulate runs scatter_average scatter_reduce "
        "searchsorted take touched ",
    ),
    "complex_numbers": (
        "angle complex is_conj is_neg isreal polar view_as_complex view_as_real ",
        "angle is_conj is_neg isreal ",
        "angle complex isreal polar view_as_complex view_as_real ",
    ),
    "contractions": (
        "einsum inner kron tensordot ",
        "inner kron ",
        "",
    ),
    "copies": (
        "alias_copy as_strided_copy as_strided_scatter detach_copy diagonal_copy diagonal_scatter expand_copy "
        "narrow_copy permute_copy select_copy select_scatter slice_copy slice_scatter split_copy "
        "split_with_sizes_copy squeeze_copy t_copy transpose_copy unbind_copy unfold_copy unsqueeze_copy "
        "view_copy ",
        "as_strided_scatter diagonal_scatter narrow_copy select_scatter slice_scatter ",
        "",
    ),
    "diagonals": (
        "block_diag diag diag_embed diagflat trace ",
        "diag diag_embed diagflat fill_diagonal_ trace ",
        "block_diag diag_embed trace ",
    ),
    "differences": (
        "cumulative_trapezoid diff gradient trapezoid trapz ",
        "diff ",
        "diff ",
    ),
    "distances": (
        "cdist cholesky cholesky_inverse cholesky_solve det geqrf inverse logdet lu lu_solve lu_unpack "
        "matrix_exp matrix_power norm orgqr ormqr pca_lowrank pinverse qr slogdet svd svd_lowrank "
        "triangular_solve ",
        "cholesky cholesky_inverse cholesky_solve det geqrf inverse logdet lu lu_solve matrix_exp "
        "matrix_power norm orgqr ormqr pinverse qr slogdet svd triangular_solve ",
        "cdist vector_norm ",
    ),
    "factories": (
        "UntypedStorage asarray empty_strided fill get_default_device logspace range scalar_tensor "
        "set_default_device set_default_tensor_type ",
        "is_quantized new_empty_strided untyped_storage ",
        "",
    ),
    "floats": (
        "copysign frexp heaviside isneginf isposinf ldexp ldexp_ nan_to_num nan_to_num_ nextafter signbit ",
        "copysign copysign_ frexp heaviside heaviside_ isneginf isposinf ldexp ldexp_ nan_to_num nan_to_num_ "
        "nextafter nextafter_ signbit ",
        "copysign frexp heaviside isneginf isposinf ldexp nan_to_num nextafter signbit ",
    ),
    "fourier": (
        "",
        "",
        "fft fft_from_real fft_to_real ",
    ),
    "grids": (
        "broadcast_shapes broadcast_tensors cartesian_prod combinations is_same_size meshgrid tril_indices "
        "triu_indices unravel_index ",
        "is_same_size ",
        "",
    ),
    "lengths": (
        "dist renorm ",
        "dist renorm renorm_ ",
        "",
    ),
    "moments": (
        "corrcoef cov std std_mean var var_mean ",
        "corrcoef cov std var ",
        "std var ",
    ),
    "printing": (
        "set_printoptions ",
        "__repr__ ",
        "",
    ),
    "ranks": (
        "argsort kthvalue median mode msort nanmedian nanquantile quantile sort topk ",
        "argsort kthvalue median mode msort nanmedian nanquantile quantile sort topk ",
        "argsort kthvalue median median_all mode nanmedian nanmedian_all sort topk ",
    ),
    "scans": (
        "cummax cummin cumprod logcumsumexp ",
        "cummax cummin cumprod cumprod_ logcumsumexp ",
        "cummax cummin cumprod logcumsumexp ",
    ),
    "selection": (
        "gather masked_select nonzero scatter scatter_add scatter_reduce ",
        "gather masked_select nonzero scatter scatter_ scatter_add scatter_add_ scatter_reduce scatter_reduce_ ",
        "gather masked_select nonzero scatter scatter_add ",
    ),
    "slices_by_index": (
        "index_add index_copy index_fill index_reduce index_select ",
        "index_add index_add_ index_copy index_copy_ index_fill index_fill_ index_reduce index_reduce_ index_select ",
        "index_add index_copy index_fill index_select ",
    ),
    "sparse_creation": (
        "dsmm sparse_coo_tensor spmm ",
        "dense_dim sparse_dim to_dense to_sparse to_sparse_coo ",
        "sparse_mm ",
    ),
    "spectrograms": (
        "bartlett_window blackman_window hamming_window hann_window istft kaiser_window stft ",
        "istft stft ",
        "",
    ),
    "statistical": (
        "digamma digamma_ erf erf_ erfc erfc_ erfinv erfinv_ i0 i0_ igamma igammac lgamma lgamma_ logit "
        "logit_ mvlgamma polygamma xlogy ",
        "digamma digamma_ erf erf_ erfc erfc_ erfinv erfinv_ i0 i0_ igamma igamma_ igammac igammac_ lgamma "
        "lgamma_ logit logit_ mvlgamma mvlgamma_ polygamma polygamma_ xlogy xlogy_ ",
        "digamma erf erfc erfinv i0 i1 igamma igammac lgamma logit logit_eps mvlgamma polygamma xlogy ",
    ),
    "variates": (
        "binomial poisson ",
        "",
        "binomial log_gamma_draw log_gamma_slope poisson ",
    ),
}
