"""The one energy model, with the powertrains, fuels and batteries that it rests on."""
