def test_views_have_the_storage_of_their_base(torch):
    base = torch.zeros(3, 4)
    whole, part, other = (t.untyped_storage() for t in (base, base[1, 1:].detach(), base.clone()))
    assert part.data_ptr() == whole.data_ptr() == base.data_ptr() != other.data_ptr()
    assert part.nbytes() == part.size() == len(part) == 48
